import { expect, test } from "vitest";
import { findKey } from "./findKey";

const KEY = "sk-dummy-7Hq2Lm9Xv4Rt8Zw1";
const PEM = "-----BEGIN PRIVATE KEY-----\ndummy\n-----END PRIVATE KEY-----";

test.each([
  [`My key is ${KEY}.`, KEY],
  [`PAY_KEY=${KEY}`, KEY],
  [`Use "${KEY}" please`, KEY],
  ["postgres://app:dummy-password@db.example.com/app", "dummy-password"],
  [`Sign with\n${PEM}\nthanks`, PEM],
  ["Rename src/components/ShoppingCartSummary2.tsx", undefined],
  ["Copy https://example.com/a1b2c3d4e5f6a7b8c9d0e1f2", undefined],
])("%s", (message, key) => {
  expect(findKey(message)).toBe(key);
});
