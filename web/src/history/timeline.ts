import type { History, Turn, Version } from "../api/types";

/** Where a version stands: head, on the way to head, ahead of it on the stack, or off the stack. */
export type Place = "head" | "behind" | "ahead" | "aside";

export interface Timeline {
  /** The versions loaded so far, newest first. */
  versions: Version[];
  canUndo: boolean;
  canRedo: boolean;
  find(sha: string): Version | undefined;
  placeOf(sha: string): Place;
}

/** `pages` are in the order they were fetched, so the first has the newest versions. */
export function buildTimeline(pages: History[]): Timeline {
  const { stack = [], active_index: cursor = 0 } = pages[0] ?? {};
  const positions = new Map(stack.map((sha, index) => [sha, index]));
  const versions = pages.flatMap((page) => page.versions.toReversed());
  const bySha = new Map(versions.map((version) => [version.sha, version]));
  return {
    versions,
    canUndo: cursor > 0,
    canRedo: cursor < stack.length - 1,
    find: (sha) => bySha.get(sha),
    placeOf(sha) {
      const position = positions.get(sha);
      if (position === undefined) return "aside";
      if (position === cursor) return "head";
      return position < cursor ? "behind" : "ahead";
    },
  };
}

export function leadsToHead(timeline: Timeline, sha: string): boolean {
  const place = timeline.placeOf(sha);
  return place === "head" || place === "behind";
}

/** A turn belongs to the version that it made or, if it made none that counts, to the one it started from. */
export function isUndone(turn: Turn, timeline: Timeline): boolean {
  if (!turn.finished_at) return false;
  const sha = (turn.status === "accepted" && turn.sha) || turn.base;
  if (leadsToHead(timeline, sha)) return false;
  // The event that ends a turn arrives a moment before the history that holds its version.
  const newest = timeline.versions[0];
  const notFetchedYet = !timeline.find(sha) && newest && Date.parse(turn.finished_at) >= Date.parse(newest.created_at);
  return !notFetchedYet;
}

export function versionTitle(version: Version): string {
  return version.name || version.message;
}
