import { createContext, useCallback, useState } from "react";
import type { VersionCard } from "../api/types";
import { setParameters, useParameter } from "../lib/urlParameters";

/** What the maker has opened from a row. The panel holds it, since a row is gone once it scrolls out of view. */
export type Intent =
  | { kind: "name" | "fork"; card: VersionCard }
  /** `pick` waits for a second version to compare this one with. */
  | { kind: "diff" | "pick"; number: number }
  | { kind: "run"; numbers: number[] };

export const OpenContext = createContext<(intent: Intent) => void>(() => {});

/** A version that is being looked at is in the address: `?version=3` for its changes, `?run=3,5` for running it. */
export function useIntent(total: number): [Intent | undefined, (intent?: Intent) => void] {
  const [held, hold] = useState<Intent>();
  const numbersIn = (text = "") => [...new Set(text.match(/\d+/g)?.map(Number))].filter((number) => number < total);
  const [number] = numbersIn(useParameter("version"));
  const numbers = numbersIn(useParameter("run")).slice(0, 2);

  const open = useCallback((intent?: Intent) => {
    const version = intent?.kind === "diff" ? String(intent.number) : undefined;
    const run = intent?.kind === "run" ? intent.numbers.join() : undefined;
    const isInAddress = Boolean(version ?? run);
    setParameters({ version, run }, { replace: !isInAddress });
    hold(isInAddress ? undefined : intent);
  }, []);

  if (numbers.length > 0) return [{ kind: "run", numbers }, open];
  return [number === undefined ? held : { kind: "diff", number }, open];
}
