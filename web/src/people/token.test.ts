import { expect, test } from "vitest";
import { tokenFrom } from "./token";

test.each([
  ["  abc123\n", "abc123"],
  ["http://takeback.localhost:7777/?token=abc123", "abc123"],
  ["Open http://takeback.localhost:7777/?token=a%2Bb in a browser", "a+b"],
  ["a+b=", "a+b="],
])("finds the token in %j", (pasted, token) => {
  expect(tokenFrom(pasted)).toBe(token);
});
