import { expect, test } from "vitest";
import { MAX_PROMPT_BYTES } from "../api/limits";
import { promptProblem } from "./prompt";

test("refuses a prompt of white space", () => {
  expect(promptProblem(" \n\t")).toContain("empty");
});

test("takes a prompt at the limit, which counts bytes", () => {
  const full = "é".repeat(MAX_PROMPT_BYTES / 2);
  expect(promptProblem(full)).toBeNull();
  expect(promptProblem(`${full}!`)).toContain("101 kB, and the limit is 100 kB");
});
