// Unsaved text. Each change goes to the browser's storage at once, so a reload or a closed tab loses nothing.

import { createStore, useStore } from "../lib/store";
import type { ETag } from "./api";
import { afterRename } from "./paths";

export interface Draft {
  text: string;
  /** The ETag of the file when the editing began. */
  tag: ETag;
}

const PREFIX = "takeback:file:";
const keyOf = (id: string, path: string) => `${PREFIX}${id}/${path}`;

const drafts = createStore<ReadonlyMap<string, Draft>>(new Map());
/** Drafts that storage had no room for. Leaving the page asks first while there are any. */
const onlyInMemory = new Set<string>();

try {
  for (const key of Object.keys(localStorage)) load(key, localStorage.getItem(key));
} catch {
  // Storage is switched off.
}
addEventListener("storage", ({ key, newValue }) => key && !onlyInMemory.has(key) && load(key, newValue));
addEventListener("beforeunload", (event) => onlyInMemory.size > 0 && event.preventDefault());

function load(key: string, json: string | null) {
  if (key.startsWith(PREFIX)) remember(key, json ? JSON.parse(json) : null);
}

function remember(key: string, draft: Draft | null) {
  const next = new Map(drafts.get());
  if (draft) next.set(key, draft);
  else next.delete(key);
  drafts.set(next);
}

export function getDraft(id: string, path: string): Draft | undefined {
  return drafts.get().get(keyOf(id, path));
}

export function setDraft(id: string, path: string, draft: Draft | null) {
  const key = keyOf(id, path);
  onlyInMemory.delete(key);
  try {
    if (draft) localStorage.setItem(key, JSON.stringify(draft));
    else localStorage.removeItem(key);
  } catch {
    if (draft) onlyInMemory.add(key);
  }
  remember(key, draft);
}

function draftsOf(id: string, all: ReadonlyMap<string, Draft>): Map<string, Draft> {
  const prefix = keyOf(id, "");
  return new Map(
    [...all].flatMap(([key, draft]) => (key.startsWith(prefix) ? [[key.slice(prefix.length), draft]] : [])),
  );
}

/** An app's drafts, by path. */
export function useDrafts(id: string): Map<string, Draft> {
  return draftsOf(id, useStore(drafts));
}

export function renameDrafts(id: string, from: string, to: string) {
  for (const [path, draft] of draftsOf(id, drafts.get())) {
    const renamed = afterRename(path, from, to);
    if (getDraft(id, renamed)) continue;
    setDraft(id, renamed, draft);
    setDraft(id, path, null);
  }
}
