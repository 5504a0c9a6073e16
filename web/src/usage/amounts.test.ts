import { expect, test } from "vitest";
import { describeUsage, sumUsage } from "./amounts";

test.each([
  [900, null, "950 tokens"],
  [12_300, 0, "12.4K tokens · $0.00"],
  [12_300, 0.001, "12.4K tokens · under $0.01"],
  [2_000_000, 6.129, "2M tokens · $6.13"],
])("%d tokens read and a cost of %s", (input_tokens, cost, expected) => {
  expect(describeUsage({ requests: 1, input_tokens, cached_tokens: 10, output_tokens: 50, cost })).toBe(expected);
});

test("a sum of unknown prices is unknown, not free", () => {
  const usage = { requests: 1, input_tokens: 100, cached_tokens: 0, output_tokens: 10, cost: null };
  expect(describeUsage(sumUsage([usage, usage]))).toBe("220 tokens");
  expect(describeUsage(sumUsage([usage, { ...usage, cost: 2 }]))).toBe("220 tokens · $2.00");
});
