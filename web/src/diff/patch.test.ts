import { expect, test } from "vitest";
import { parsePatch } from "./patch";

test("numbers lines by side, and takes what looks like a file header inside a hunk for content", () => {
  const patch = "--- a/x\n+++ b/x\n@@ -4,2 +7,2 @@\n same\r\n--- old\n+++ new\n\\ No newline at end of file\n";
  expect(parsePatch(patch)).toEqual([
    { kind: "hunk", text: "@@ -4,2 +7,2 @@" },
    { kind: "context", text: "same", number: 7 },
    { kind: "removed", text: "-- old", number: 5 },
    { kind: "added", text: "++ new", number: 8 },
    { kind: "note", text: "No newline at end of file" },
  ]);
});

test("reads a hunk header that gives no lengths", () => {
  expect(parsePatch("@@ -0,0 +1 @@\n+only\n").at(-1)).toEqual({ kind: "added", text: "only", number: 1 });
});
