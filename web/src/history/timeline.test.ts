import { expect, test } from "vitest";
import { aTurn, aVersion, minute } from "../api/fixtures";
import type { Turn } from "../api/types";
import { buildTimeline, isUndone } from "./timeline";

// v0 ─ v1 ─ v4 (head) ─ v6, with v2, v3 and v5 off the stack. The page that holds v0 to v2 is not loaded.
const newest = { stack: ["v0", "v1", "v4", "v6"], active_index: 2, versions: [3, 4, 5, 6].map(aVersion) };
const timeline = buildTimeline([newest]);

test("lists every page's versions newest first", () => {
  const older = { ...newest, versions: [0, 1, 2].map(aVersion) };
  expect(buildTimeline([newest, older]).versions.map(({ number }) => number)).toEqual([6, 5, 4, 3, 2, 1, 0]);
});

test("places each version against the stack", () => {
  expect(["v1", "v4", "v6", "v5"].map(timeline.placeOf)).toEqual(["behind", "head", "ahead", "aside"]);
});

test("can't undo at the bottom of the stack, nor redo at its top", () => {
  expect(buildTimeline([{ ...newest, active_index: 0 }])).toMatchObject({ canUndo: false, canRedo: true });
  expect(buildTimeline([{ ...newest, active_index: 3 }])).toMatchObject({ canUndo: true, canRedo: false });
});

test.each<[string, Partial<Turn>, boolean]>([
  ["made head", { status: "accepted", sha: "v4" }, false],
  ["made an old version on the way", { status: "accepted", sha: "v1", finished_at: minute(1) }, false],
  ["made a version past the cursor", { status: "accepted", sha: "v6", finished_at: minute(6) }, true],
  ["made a version that was cut off", { status: "accepted", sha: "v3" }, true],
  ["made an old version that was cut off", { status: "accepted", sha: "v2", finished_at: minute(2) }, true],
  ["made a version that history has yet to list", { status: "accepted", sha: "v7", finished_at: minute(7) }, false],
  ["changed nothing on the way", { status: "unchanged", base: "v4" }, false],
  ["changed nothing past the cursor", { status: "unchanged", base: "v6" }, true],
  ["failed at head, and so must still say why", { status: "failed", base: "v4", sha: "v5" }, false],
  ["failed on a branch that was cut off", { status: "failed", base: "v3" }, true],
  ["is running", { status: "running", base: "v3", finished_at: null }, false],
])("whether a turn is undone if it %s", (_, fields, undone) => {
  expect(isUndone(aTurn({ finished_at: minute(4), ...fields }), timeline)).toBe(undone);
});
