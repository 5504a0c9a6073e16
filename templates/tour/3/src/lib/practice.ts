import { useState } from "react";
import { LENGTHS, RHYTHMS, type Rhythm } from "./breathing";

export interface Practice {
  minutes: number;
  rhythm: Rhythm;
  sessions: { endedAt: number; minutes: number }[];
}

const KEY = "breathe";
const DEFAULTS: Practice = { minutes: 3, rhythm: "Calm", sessions: [] };

/** The chosen settings and the finished sessions, kept in this browser. */
export function usePractice() {
  const [practice, setPractice] = useState(load);

  function update(change: Partial<Practice>) {
    const next = { ...practice, ...change };
    setPractice(next);
    localStorage.setItem(KEY, JSON.stringify({ version: 1, ...next }));
  }

  return [practice, update] as const;
}

function load(): Practice {
  try {
    const stored = JSON.parse(localStorage.getItem(KEY) ?? "{}");
    return {
      ...stored,
      minutes: LENGTHS.includes(stored.minutes) ? stored.minutes : DEFAULTS.minutes,
      rhythm: Object.hasOwn(RHYTHMS, stored.rhythm) ? stored.rhythm : DEFAULTS.rhythm,
      sessions: Array.isArray(stored.sessions) ? stored.sessions : [],
    };
  } catch {
    return DEFAULTS;
  }
}
