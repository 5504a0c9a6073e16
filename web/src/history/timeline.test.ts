import { expect, test } from "vitest";
import { aTurn, minute } from "../api/fixtures";
import type { Turn } from "../api/types";
import { buildTimeline, extendOutline, isUndone, versionsDroppedBy } from "./timeline";

// v0 ─ v1 ─ v4 (head) ─ v6, with v2, v3 and v5 off the stack.
const parents = [null, 0, 1, 2, 1, 4, 4];
const outline = { from: 0, shas: parents.map((_, number) => `v${number}`), parents, head: 4, tip: 6 };
const timeline = buildTimeline(outline);

test("places each version against the stack", () => {
  expect([1, 4, 6, 5, 2].map(timeline.positionOf)).toEqual(["behind", "head", "ahead", "aside", "aside"]);
});

test("can't undo at the bottom of the stack, nor redo at its top", () => {
  expect(buildTimeline({ ...outline, head: 0 })).toMatchObject({ canUndo: false, canRedo: true });
  expect(buildTimeline({ ...outline, head: 6 })).toMatchObject({ canUndo: true, canRedo: false });
});

test("says which versions a jump leaves behind", () => {
  expect([5, 3, 0].map((target) => versionsDroppedBy(timeline, target))).toEqual([[], [4], [4, 1]]);
});

test("adds new versions to those it knows, and starts over if the server does", () => {
  const grown = extendOutline(outline, { from: 7, shas: ["v7"], parents: [4], head: 7, tip: 7 });
  expect(buildTimeline(grown).find("v7")).toEqual({ number: 7, sha: "v7", parent: "v4" });
  expect(extendOutline(grown, { from: 8, shas: [], parents: [], head: 4, tip: 7 })).toEqual({ ...grown, head: 4 });
  expect(extendOutline(grown, outline)).toEqual(outline);
});

test.each<[string, Partial<Turn>, boolean]>([
  ["made head", { status: "accepted", sha: "v4" }, false],
  ["made an old version on the way", { status: "accepted", sha: "v1" }, false],
  ["made a version past the cursor", { status: "accepted", sha: "v6" }, true],
  ["made a version that was cut off", { status: "accepted", sha: "v3" }, true],
  ["made a version that the timeline has yet to list", { status: "accepted", sha: "v7" }, false],
  ["changed nothing on the way", { status: "unchanged", base: "v4" }, false],
  ["changed nothing past the cursor", { status: "unchanged", base: "v6" }, true],
  ["failed at head, and so must still say why", { status: "failed", base: "v4", sha: "v5" }, false],
  ["failed on a branch that was cut off", { status: "failed", base: "v3" }, true],
  ["is running", { status: "running", base: "v3", finished_at: null }, false],
])("whether a turn is undone if it %s", (_, fields, undone) => {
  expect(isUndone(aTurn({ finished_at: minute(4), ...fields }), timeline)).toBe(undone);
});
