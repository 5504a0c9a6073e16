import { expect, test } from "vitest";
import type { Step } from "../api/types";
import { groupSteps } from "./stepGroups";

test("neighbouring steps with one end become one line", () => {
  const steps: [Step["kind"], string, string?][] = [
    ["read", "Read src/App.tsx"],
    ["search", "Search for total"],
    ["edit", "Write a", "a"],
    ["edit", "Edit a", "a"],
    ["edit", "Edit b", "b"],
    ["execute", "Run npm run typecheck"],
    ["other", "Open a page"],
    ["other", "mcp__takeback__run_steps"],
    ["other", "Add a database"],
    ["other", "Ask for a secret"],
  ];
  const groups = groupSteps(
    steps.map(([kind, title, path]) => ({
      id: title,
      kind,
      title,
      status: "done",
      output: "",
      edits: path ? [{ path, new: "" }] : [],
    })),
  );
  expect(groups.map(({ title, steps }) => [title, steps.length])).toEqual([
    ["Looking through the app", 2],
    ["Changing 2 files", 3],
    ["Checking the code", 1],
    ["Trying the app in a browser", 2],
    ["Add a database", 1],
    ["Ask for a secret", 1],
  ]);
});
