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
  reasons: string[];
  /** Why the code may fail on the data that it now has. */
  warnings: string[];
  /** The id of the rows that a merge left behind. */
  leftBehind?: string;
  /** The opposite choice (keep for restore, restore for keep), if it would make a difference. */
  other?: { label: string; snapshots: number[]; warnings: string[] };
}

export const listStores = (outcomes: Outcome[]) =>
  new Intl.ListFormat("en").format(new Set(outcomes.map(({ store }) => names[store])));

const distinct = (texts: (string | null | undefined)[]) => [...new Set(texts.flatMap((text) => text ?? []))];

function otherChoice(label: string, outcomes: Outcome[]): DataLine["other"] {
  const snapshots = outcomes.flatMap(({ other }) => other ?? []);
  const warnings = distinct(outcomes.map(({ other_warning }) => other_warning));
  return snapshots.length > 0 ? { label, snapshots, warnings } : undefined;
}

/** What became of the data in a move. An app without data gets no line. */
export function describeData(outcomes: Outcome[]): DataLine | undefined {
  if (outcomes.length === 0) return undefined;
  const warnings = distinct(outcomes.map(({ warning }) => warning));
  if (outcomes.some(({ merged }) => merged)) return { ...describeMerge(outcomes), warnings };
  const restored = outcomes.filter((outcome) => outcome.restored);
  const kept = outcomes.filter((outcome) => !outcome.restored && outcome.other != null);
  const [decided, label] =
    restored.length > 0 ? [restored, "Keep the data I had instead"] : [kept, "Restore this version's data instead"];
  if (decided.length === 0) return { title: "The data did not change", reasons: [], warnings };

  const alsoKept = kept.length > 0 ? `, and kept ${listStores(kept)}` : "";
  return {
    title:
      restored.length > 0 ? `Restored ${listStores(restored)} too${alsoKept}` : `Kept ${listStores(kept)} unchanged`,
    reasons: distinct(decided.map(({ reason }) => reason)),
    warnings,
    other: otherChoice(label, decided),
  };
}

function describeMerge(outcomes: Outcome[]): Omit<DataLine, "warnings"> {
  const merged = outcomes.filter(({ merged }) => merged);
  const followed = outcomes.filter(({ merged, restored }) => merged || restored);
  return {
    title: `Brought ${listStores(followed)} along`,
    reasons: distinct(merged.map(({ reason }) => reason)),
    leftBehind: merged.find(({ left_behind_id }) => left_behind_id)?.left_behind_id ?? undefined,
    other: otherChoice("Use the data as it was then", merged),
  };
}

/** Like `describeData`, for a snapshot that the maker restored by hand. */
export function describeRestore(outcomes: Outcome[]): DataLine {
  const restored = outcomes.filter((outcome) => outcome.restored);
  return {
    title: restored.length > 0 ? `Replaced ${listStores(restored)} with a snapshot` : "Nothing needed replacing",
    reasons: [],
    warnings: distinct(restored.map(({ warning }) => warning)),
    other: otherChoice("Put back what was there", restored),
  };
}
