// What a page and the server say about storage. The other end is crates/proxy/src/preview/storage.

import type { Capture } from "./image";

const PATH = "/__takeback/storage";

/** What a page must do before the app may run. */
export type StartInstruction =
  /** `restores` counts the device's restores. A page that began before the latest one is stale. */
  | { next: "run"; restores: number }
  | { next: "catch_up" }
  /** For a scratch copy: load this image, and record nothing. */
  | { next: "seed"; image: string }
  | { next: "leave_alone" };

export type FromPage =
  /** `on_load`: it changed as new code started, before anybody touched the page. */
  | { type: "save"; capture: Capture; on_load: boolean }
  /** Answered with `in_step`, `behind` or `stale`. */
  | { type: "sync" }
  | { type: "restored" };

export type FromServer =
  | { type: "moved" | "behind" | "stale" | "capture" }
  | { type: "restore"; image: string }
  /** Ends a catch-up. `session` is what the device's sessionStorage should hold. */
  | { type: "in_step"; session: string | null };

/** The request is synchronous, because nothing else can hold the app's own scripts back. */
export function fetchStartInstruction(): StartInstruction {
  const request = new XMLHttpRequest();
  request.open("POST", location.origin + PATH, false);
  request.send();
  return request.status === 200 ? JSON.parse(request.responseText) : { next: "leave_alone" };
}

export function connect(query: string, onMessage: (message: FromServer) => void) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}${PATH}?${query}`);
  socket.onmessage = ({ data }) => onMessage(JSON.parse(data));
  const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
  return {
    closed: new Promise<void>((resolve) => socket.addEventListener("close", () => resolve())),
    send: (message: FromPage) => void opened.then(() => socket.send(JSON.stringify(message))),
  };
}

/** The tabs of a browser tell each other here that a restore begins. One that was asleep hears it as it wakes. */
export const otherTabs = () => new BroadcastChannel("takeback:restoring");

/** A note from a page to the next load in its tab. It is kept in sessionStorage, and removed before the app runs. */
export type ReloadNote = "session is stale" | "run anyway";
const NOTE = "takeback:note";

export function setReloadNote(note: ReloadNote) {
  try {
    sessionStorage.setItem(NOTE, note);
  } catch {
    // It is full. The server still says whether the device is behind.
  }
}

export function takeReloadNote() {
  const note = sessionStorage.getItem(NOTE) as ReloadNote | null;
  sessionStorage.removeItem(NOTE);
  return note;
}
