import { createStore } from "../lib/store";
import type { Tone } from "./Callout";

export interface Toast {
  tone: Tone;
  title: string;
  details?: string[];
  action?: { label: string; run(): void };
}

const SHOWN_AT_ONCE = 3;
const LIFETIME_MS = 7_000;

export const toasts = createStore<Toast[]>([]);

/** Shows a message, in place of one with the same title. Only plain news goes away by itself. */
export function toast(message: Toast) {
  const others = toasts.get().filter(({ title }) => title !== message.title);
  toasts.set([...others, message].slice(-SHOWN_AT_ONCE));
  if (message.tone === "info" && !message.action) setTimeout(() => dismiss(message), LIFETIME_MS);
}

export function dismiss(message: Toast) {
  toasts.set(toasts.get().filter((other) => other !== message));
}

/** Clears messages that have gone out of date. Those that offer an action stay. */
export function dismissNews() {
  toasts.set(toasts.get().filter(({ action }) => action));
}
