import type { Outline, Turn, Version } from "../api/types";
import { splitNotes } from "../composer/prompt";

/** A version's position: head, an ancestor of head, ahead of head on the stack (undone), or off the stack. */
export type Position = "head" | "behind" | "ahead" | "aside";

/** A version's number and sha, and its parent's sha. The rest is in its card, which is read separately. */
export interface VersionRef {
  number: number;
  sha: string;
  parent?: string;
}

/** The shape of an app's whole history. Versions are numbered from 0, and a parent comes before its children. */
export interface Timeline {
  parents: Outline["parents"];
  head: number;
  tip: number;
  canUndo: boolean;
  canRedo: boolean;
  at(number: number): VersionRef;
  find(sha: string): VersionRef | undefined;
  positionOf(number: number): Position;
}

/** Appends the server's update to the known outline. The arrays keep their identity unless they grow. */
export function extendOutline(known: Outline | undefined, update: Outline): Outline {
  if (!known || update.from === 0) return update;
  if (update.shas.length === 0) return { ...known, head: update.head, tip: update.tip };
  return { ...update, from: 0, shas: known.shas.concat(update.shas), parents: known.parents.concat(update.parents) };
}

/** For each version, whether it is on the line from the first one to `tip`. */
export function markStack(parents: Outline["parents"], tip: number): Uint8Array {
  const marks = new Uint8Array(parents.length);
  for (let number = tip; number >= 0; number = parents[number] ?? -1) marks[number] = 1;
  return marks;
}

export function buildTimeline({ shas, parents, head, tip }: Outline): Timeline {
  const onStack = markStack(parents, tip);
  const at = (number: number) => ({ number, sha: shas[number] ?? "", parent: shas[parents[number] ?? -1] });
  return {
    parents,
    head,
    tip,
    canUndo: head > 0,
    canRedo: head !== tip,
    at,
    find(sha) {
      const number = shas.lastIndexOf(sha);
      return number < 0 ? undefined : at(number);
    },
    positionOf(number) {
      if (!onStack[number]) return "aside";
      if (number === head) return "head";
      return number < head ? "behind" : "ahead";
    },
  };
}

export function isInHead(position: Position): boolean {
  return position === "head" || position === "behind";
}

export function isShaInHead(timeline: Timeline, sha: string): boolean {
  const version = timeline.find(sha);
  return version !== undefined && isInHead(timeline.positionOf(version.number));
}

/** The numbers of the versions that are part of head and not of the version `target`, newest first. */
export function versionsDroppedBy({ parents, head }: Timeline, target: number): number[] {
  const isInTarget = markStack(parents, target);
  const numbers = [];
  for (let number = head; number >= 0 && !isInTarget[number]; number = parents[number] ?? -1) numbers.push(number);
  return numbers;
}

/**
 * Whether a turn is no longer part of head. An accepted turn goes by the version that it made, any other by its base.
 */
export function isUndone(turn: Turn, timeline: Timeline): boolean {
  // The event that ends a turn arrives a moment before the timeline has its version.
  const version = timeline.find((turn.status === "accepted" && turn.sha) || turn.base);
  return Boolean(turn.finished_at && version && !isInHead(timeline.positionOf(version.number)));
}

export function versionTitle(version: Pick<Version, "name" | "message">): string {
  // On one line, a heading would run into the text below it.
  return version.name || splitNotes(version.message).words.replace(/\s*\n\n\s*/g, " · ");
}
