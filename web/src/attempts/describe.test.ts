import { expect, test } from "vitest";
import { describeCost } from "./describe";

const total = { requests: 9, input_tokens: 90_000, cached_tokens: 0, output_tokens: 30_000, cost: 1.5 };

test("the cost names the estimate, the limits and a lack of room", () => {
  expect(
    describeCost(3, { total, turns: 4, max_cost: 10, max_tokens: 2_000_000, at_once: 1, has_secrets: false }),
  ).toBe(
    "This costs about 3 times as much as one turn: 120K tokens · $1.50, going by the last 4 turns. " +
      "All of them end once they have used $10.00 or 2M tokens together. " +
      "There is room for 1 at a time, so they take longer.",
  );
});

test("what is unknown is left out, and never shown as free", () => {
  expect(describeCost(2)).toBe("This costs about 2 times as much as one turn.");
  const unpriced = { total: { ...total, cost: null }, turns: 1, max_cost: 10, at_once: 2, has_secrets: false };
  expect(describeCost(2, unpriced)).not.toContain("$");
});
