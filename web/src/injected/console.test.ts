import { expect, test } from "vitest";
import { formatLine } from "./console";

const loop: Record<string, unknown> = {};
loop.self = loop;

test.each<[unknown[], string]>([
  [["saved", { id: 1n, tags: new Set(["a"]) }, null], 'saved {id: 1, tags: ["a"]} null'],
  [["%cHi %s, %d%", "color: red", "Ann", 5, Symbol("more")], "Hi Ann, 5% Symbol(more)"],
  [["100%s"], "100%s"],
  [[loop], "{self: {self: {self: …}}}"],
  [[new Array(1e6).fill(0)], `[${"0, ".repeat(20)}…]`],
])("line %# reads as a console would show it", (values, line) => {
  expect(formatLine(values)).toBe(line);
});
