import { expect, test } from "vitest";
import type { Check } from "../api/types";
import { summarizeChecks } from "./checkSummary";

test.each<[Check["status"][], string, string | undefined]>([
  [["pass", "pass"], "All checks passed", undefined],
  [["pass", "skipped"], "Some checks could not run", "skipped"],
  [["skipped", "skipped"], "The app was not checked", "skipped"],
  [["skipped", "warn"], "The checks have a warning", "warn"],
  [["warn", "fail", "pass"], "The checks found a problem", "fail"],
])("%j reads as “%s”", (statuses, title, first) => {
  const found = summarizeChecks(statuses.map((status) => ({ name: "build", status, detail: status })));
  expect([found.title, found.first]).toEqual([title, first]);
});
