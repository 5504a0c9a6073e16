import { expect, test } from "vitest";
import { quotaFromFields, quotaLimits, quotaToFields } from "./quota";

test("a quota that is not touched is saved as it was", () => {
  const quota = { apps: 0, sandboxes: null, disk_bytes: 123_456_789, day_cost: 0.25, day_tokens: 1_000_000 };
  expect(quotaFromFields(quotaToFields(quota))).toEqual(quota);
});

test("disk is typed in GiB and sent in whole bytes, and an empty field is no limit", () => {
  expect(quotaFromFields({ disk_bytes: "0.1", apps: "" })).toMatchObject({ disk_bytes: 107_374_182, apps: null });
});

test.each([
  [0, null, 0],
  [3, null, null],
  [3, 0.5, 0.5],
])("%d requests that cost %s are shown as %s, so an unknown price is never free", (requests, cost, shown) => {
  const today = { requests, input_tokens: 0, cached_tokens: 0, output_tokens: 0, cost };
  const limit = quotaLimits.find(({ key }) => key === "day_cost");
  expect(limit?.used({ apps: 0, sandboxes: 0, disk_bytes: 0, today })).toBe(shown);
});
