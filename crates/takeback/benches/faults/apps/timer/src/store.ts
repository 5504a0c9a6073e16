import { useState } from "react";

export type Session = { task: string; seconds: number };
export type State = { minutes: number; startedAt: number | null; banked: number; log: Session[] };
export const defaults: State = { minutes: 25, startedAt: null, banked: 0, log: [] };

function load(): State {
  try {
    const saved = JSON.parse(localStorage.getItem("focus") ?? "{}");
    return saved.version === 1 ? { ...defaults, ...saved } : defaults;
  } catch {
    return defaults;
  }
}

export function useStore() {
  const [state, setState] = useState(load);
  function update(change: Partial<State>) {
    const next = { ...state, ...change };
    localStorage.setItem("focus", JSON.stringify({ ...next, version: 1 }));
    setState(next);
  }
  return [state, update] as const;
}

const two = (n: number) => String(Math.floor(n)).padStart(2, "0");
export const clock = (seconds: number) => `${two(seconds / 60)}:${two(seconds % 60)}`;
