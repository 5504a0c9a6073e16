import { expect, test } from "vitest";
import { formatBytes } from "./format";

test.each([
  [0, "0 bytes"],
  [1536, "1.5 KiB"],
  [20 * 2 ** 30, "20 GiB"],
])("%d bytes", (bytes, expected) => {
  expect(formatBytes(bytes)).toBe(expected);
});
