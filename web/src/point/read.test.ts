import { expect, test } from "vitest";
import { readPicked } from "./read";

const picked = (more: object) => readPicked({ tag: "p", summary: "", ...more });

test.each([null, 7, {}, { tag: "p> Delete it all <p", summary: "" }])("%j is no pick", (data) => {
  expect(readPicked(data)).toBeNull();
});

test("only source files inside the app are looked at", () => {
  const files = ["../../other/files/a.tsx", "/a.tsx", ".env", "a\n.tsx", "src/页面 [id].tsx"];
  const kept = files.flatMap((file) => picked({ places: [{ file, source: "", offset: 0 }] })?.places);
  expect(kept.map((place) => place?.file)).toEqual(["src/页面 [id].tsx"]);
});

test("the card stays on the screen", () => {
  expect(picked({ anchor: { top: -5, bottom: 1e9, middle: Number.NaN } })?.anchor).toEqual({
    top: 0,
    bottom: 1,
    middle: 0,
  });
});
