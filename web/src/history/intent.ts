import { createContext } from "react";
import type { VersionCard } from "../api/types";

/** What the maker has opened from a row. The panel holds it, since a row is gone once it scrolls out of view. */
export type Intent =
  | { kind: "diff" | "name" | "fork"; card: VersionCard }
  /** Waits for a second version to compare this one with. */
  | { kind: "pick"; number: number }
  | { kind: "run"; numbers: number[] };

export const OpenContext = createContext<(intent: Intent) => void>(() => {});
