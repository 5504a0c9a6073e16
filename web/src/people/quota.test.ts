import { expect, test } from "vitest";
import { quotaFrom, typedFrom } from "./quota";

test("a quota that is not touched is saved as it was", () => {
  const quota = { apps: 0, sandboxes: null, disk_bytes: 123_456_789, day_cost: 0.25, day_tokens: 1_000_000 };
  expect(quotaFrom(typedFrom(quota))).toEqual(quota);
});

test("disk is typed in GiB and sent in whole bytes, and an empty field is no limit", () => {
  expect(quotaFrom({ disk_bytes: "0.1", apps: "" })).toMatchObject({ disk_bytes: 107_374_182, apps: null });
});
