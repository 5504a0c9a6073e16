import { createContext, useCallback, useState } from "react";
import type { VersionCard } from "../api/types";
import { setUrlParameters, useUrlParameter } from "../lib/urlParameters";

/** What the maker has opened from a version's row. The panel holds it, since a row unmounts when it scrolls away. */
export type VersionAction =
  | { kind: "name" | "fork"; card: VersionCard }
  /** `pick` waits for a second version to compare this one with. */
  | { kind: "diff" | "pick"; number: number }
  | { kind: "run"; numbers: number[] };

export const OpenVersionContext = createContext<(action: VersionAction) => void>(() => {});

/**
 * The open action and its setter. Two kinds are kept in the URL: `?version=3` for a diff, and `?run=3,5` for previews.
 */
export function useVersionAction(total: number): [VersionAction | undefined, (action?: VersionAction) => void] {
  const [inMemory, setInMemory] = useState<VersionAction>();
  const numbersIn = (text = "") => [...new Set(text.match(/\d+/g)?.map(Number))].filter((number) => number < total);
  const [number] = numbersIn(useUrlParameter("version"));
  const numbers = numbersIn(useUrlParameter("run")).slice(0, 2);

  const open = useCallback((action?: VersionAction) => {
    const version = action?.kind === "diff" ? String(action.number) : undefined;
    const run = action?.kind === "run" ? action.numbers.join() : undefined;
    const isInAddress = Boolean(version ?? run);
    setUrlParameters({ version, run }, { replace: !isInAddress });
    setInMemory(isInAddress ? undefined : action);
  }, []);

  if (numbers.length > 0) return [{ kind: "run", numbers }, open];
  return [number === undefined ? inMemory : { kind: "diff", number }, open];
}
