import type { MoveReport } from "../api/types";
import { isShaInHead, type Timeline } from "../history/timeline";
import type { ChatItem } from "./fold";

/** The versions whose changes are gone from head because they were taken back. A take-back can be taken back too. */
export function takenBackVersions(items: ChatItem[], timeline: Timeline): Set<string> {
  const gone = new Set<string>();
  for (const item of items.toReversed()) {
    if (item.type !== "move") continue;
    const { taken_back, to } = item.report;
    if (taken_back && !gone.has(to) && isShaInHead(timeline, to)) gone.add(taken_back);
  }
  return gone;
}

export function describeMove({ kind, from, to, taken_back }: MoveReport, timeline: Timeline): string {
  const name = (sha: string) => {
    const version = timeline.find(sha);
    return version ? `version ${version.number}` : "another version";
  };
  if (taken_back) return `Took back ${name(taken_back)}`;
  if (kind === "abandon") return "Put the turn aside";
  if (kind === "undo") return `Went back to ${name(to)}`;
  return kind === "redo" ? `Went forward to ${name(to)}` : `Went from ${name(from)} to ${name(to)}`;
}

/** A move that one press of Undo or Redo may not reverse. */
export function isJump({ kind, from, to }: MoveReport): boolean {
  return (kind === "revert" || kind === "take_back") && from !== to;
}
