import { expect, test } from "vitest";
import { normalizeAddress, readableAddress } from "./address";

const origin = "http://key.takeback.localhost:7777";

test.each([
  ["", "/"],
  [" about?tab=2#top ", "/about?tab=2#top"],
  [`${origin}/café`, "/café"],
  ["/100%25", "/100%25"],
  ["/%E0", "/%E0"],
  ["//other.test", "/other.test"],
  ["@other.test", "/@other.test"],
  ["javascript:alert(1)", "/javascript:alert(1)"],
])("%j is a path of the app", (typed, shown) => {
  expect(readableAddress(normalizeAddress(typed, origin))).toBe(shown);
});
