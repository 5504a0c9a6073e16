import { expect, test } from "vitest";
import { describeResult } from "./result";

const done = { columns: [], rows: [], truncated: false, affected: 0, statements: 1, rolled_back: false };

test.each([
  [{ affected: 2 }, "Done: 2 rows changed."],
  [{ affected: 1, statements: 3 }, "Done: 1 row changed by the last statement."],
  [{ rolled_back: true, columns: ["id"], rows: [[1]] }, "Nothing was kept"],
  [{ rolled_back: true, snapshot: 4 }, "The last changes were not kept"],
])("%j", (reply, words) => {
  expect(describeResult({ ...done, ...reply })).toContain(words);
});
