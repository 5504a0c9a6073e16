import { expect, test } from "vitest";
import { COLUMNS, layOutGraph } from "./graph";

test("a branch leaves the stack at its parent, and siblings share a line", () => {
  // 0 ─ 1 ─ 5, with 1 ─ 2 ─ 3 and 1 ─ 4 beside it.
  expect(layOutGraph([null, 0, 1, 2, 1, 1], 5).toReversed()).toEqual([
    { column: 0, passing: [], arriving: [], leaving: 0 },
    { column: 1, passing: [0], arriving: [], leaving: 1 },
    { column: 2, passing: [0, 1], arriving: [], leaving: 2 },
    { column: 2, passing: [0, 1], arriving: [2], leaving: 1 },
    { column: 0, passing: [], arriving: [1, 0], leaving: 0 },
    { column: 0, passing: [], arriving: [0] },
  ]);
});

test("in a tangled history no line breaks off, and the graph stays narrow", () => {
  const parents = Array.from({ length: 10_000 }, (_, number) =>
    number === 0 ? null : Math.max(0, number - 1 - (number % 3 === 0 ? (number * 7) % 40 : 0)),
  );
  const rows = layOutGraph(parents, 9_000);
  const columns = (...all: (number | undefined)[]) => [...new Set(all)].sort().join();
  const bottoms = rows.slice(1).map((row) => columns(...row.passing, row.leaving));
  const tops = rows.slice(0, -1).map((row) => columns(...row.passing, ...row.arriving));
  expect(bottoms).toEqual(tops);
  expect(Math.max(...rows.map((row) => row.column))).toBe(COLUMNS - 1);
});
