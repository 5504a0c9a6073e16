import type { Moved } from "../api/types";

export type Outcome = Moved["data"][number];

const names: Record<Outcome["store"], string> = {
  database: "the database",
  browser: "the browser's saved data",
  files: "the app's saved files",
  env: "the .env files",
};

export interface DataLine {
  title: string;
  details?: string[];
  /** The other choice, if it would make a difference. */
  other?: { label: string; snapshots: number[] };
}

const list = (outcomes: Outcome[]) => new Intl.ListFormat("en").format(outcomes.map(({ store }) => names[store]));

/** What became of the data in a move, as one line. An app without data gets none. */
export function describeData(outcomes: Outcome[]): DataLine | undefined {
  if (outcomes.length === 0) return undefined;
  const restored = outcomes.filter((outcome) => outcome.restored);
  const kept = outcomes.filter((outcome) => !outcome.restored && outcome.other != null);
  const [decided, label] =
    restored.length > 0 ? [restored, "Keep the data I had instead"] : [kept, "Restore this version's data instead"];
  if (decided.length === 0) return { title: "The data did not change" };

  const alsoKept = kept.length > 0 ? `, and kept ${list(kept)}` : "";
  const snapshots = decided.flatMap(({ other }) => other ?? []);
  return {
    title: restored.length > 0 ? `Restored ${list(restored)} too${alsoKept}` : `Kept ${list(kept)} unchanged`,
    details: [...new Set(decided.map(({ reason }) => reason))],
    other: snapshots.length > 0 ? { label, snapshots } : undefined,
  };
}

/** The same for snapshots that the maker asked for. */
export function describeRestore(outcomes: Outcome[]): DataLine {
  const restored = outcomes.filter((outcome) => outcome.restored);
  if (restored.length === 0) return { title: "The data was like that already" };
  const snapshots = restored.flatMap(({ other }) => other ?? []);
  return {
    title: `Restored ${list(restored)}`,
    other: snapshots.length > 0 ? { label: "Put back what was there", snapshots } : undefined,
  };
}
