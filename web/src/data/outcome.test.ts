import { expect, test } from "vitest";
import { describeData, type Outcome } from "./outcome";

const outcome = (store: Outcome["store"], restored: boolean, other: number | null): Outcome => ({
  store,
  restored,
  other,
  reason: restored ? "A turn had changed it." : "This version can read it as it is.",
});

test("one line says what became of the data, and offers the other choice", () => {
  expect(describeData([])).toBeUndefined();
  expect(describeData([outcome("env", false, null)])).toEqual({ title: "The data did not change" });
  expect(describeData([outcome("env", false, null), outcome("database", false, 3)])).toEqual({
    title: "Kept the database unchanged",
    details: ["This version can read it as it is."],
    other: { label: "Restore this version's data instead", snapshots: [3] },
  });
  expect(describeData([outcome("env", true, 7), outcome("database", true, 8), outcome("files", false, 2)])).toEqual({
    title: "Restored the .env files and the database too, and kept the app's saved files",
    details: ["A turn had changed it."],
    other: { label: "Keep the data I had instead", snapshots: [7, 8] },
  });
});
