import { expect, test } from "vitest";
import { describeData, type Outcome } from "./outcome";

const outcome = (store: Outcome["store"], restored: boolean, other: number | null): Outcome => ({
  store,
  restored,
  other,
  reason: restored ? "A turn had changed it." : "No turn had changed it.",
});

test("one line says what became of the data, and offers the other choice", () => {
  expect(describeData([])).toBeUndefined();
  expect(describeData([outcome("env", false, null)])?.title).toBe("The data did not change");
  expect(describeData([outcome("env", false, null), outcome("database", false, 3)])).toMatchObject({
    title: "Kept the database unchanged",
    reasons: ["No turn had changed it."],
    other: { label: "Restore this version's data instead", snapshots: [3] },
  });
  expect(
    describeData([outcome("env", true, 7), outcome("database", true, 8), outcome("files", false, 2)]),
  ).toMatchObject({
    title: "Restored the .env files and the database too, and kept the app's saved files",
    reasons: ["A turn had changed it."],
    other: { label: "Keep the data I had instead", snapshots: [7, 8] },
  });
});

test("a warning goes with the choice that it is about", () => {
  const line = describeData([
    { ...outcome("database", true, 8), other_warning: "A column is gone." },
    { ...outcome("browser", false, 2), warning: "A field is missing." },
  ]);
  expect(line).toMatchObject({ warnings: ["A field is missing."], other: { warnings: ["A column is gone."] } });
});

test("a merge says what was kept and left behind, and offers the data as it was", () => {
  const database = { ...outcome("database", true, 8), merged: true, reason: "2 rows were kept.", left_behind_id: "ab" };
  expect(describeData([outcome("env", false, null), database, outcome("browser", true, 9)])).toMatchObject({
    title: "Brought the database and the browser's saved data along",
    reasons: ["2 rows were kept."],
    leftBehind: "ab",
    other: { label: "Use the data as it was then", snapshots: [8] },
  });
});
