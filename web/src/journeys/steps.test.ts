import { expect, test } from "vitest";
import { describeStep, journeyFile, withRecorded } from "./steps";

test("typing makes one step, and the app can't post any other kind", () => {
  const posted = [
    { fill: "Name", with: "A" },
    { fill: "Name", with: "Ada" },
    null,
    { upload: "Photo", with: ".env" },
    { press: "Book", fill: "Name" },
    { press: "Book", in: "Yoga", open: "/elsewhere" },
  ];
  const steps = posted.reduce(withRecorded, []);
  expect(steps.map(describeStep)).toEqual(["Type “Ada” into “Name”", "Press “Book” beside “Yoga”"]);
});

test("any name gives a file in the folder", () => {
  expect(["Book a class!", "../é", "🙂"].map(journeyFile)).toEqual([
    "journeys/book-a-class.json",
    "journeys/%C3%A9.json",
    "journeys/journey.json",
  ]);
});
