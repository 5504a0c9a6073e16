import { createStore } from "../lib/store";
import type { Tone } from "./Callout";

export interface Toast {
  tone: Tone;
  title: string;
  details?: string[];
  action?: { label: string; run(): void };
}

const SHOWN_AT_ONCE = 3;

export const toasts = createStore<Toast[]>([]);

/** Shows a message for a while, in place of one with the same title. What must last belongs in the chat. */
export function toast(message: Toast) {
  const others = toasts.get().filter(({ title }) => title !== message.title);
  toasts.set([...others, message].slice(-SHOWN_AT_ONCE));
}

export function dismiss(message: Toast) {
  toasts.set(toasts.get().filter((other) => other !== message));
}

/** Clears the messages that have a button, once the app is no longer as they found it. */
export function dismissOffers() {
  toasts.set(toasts.get().filter(({ action }) => !action));
}
