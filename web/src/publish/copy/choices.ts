import type { components } from "../../api/schema.gen";

export type Comparison = components["schemas"]["TableComparison"];

/** What the maker has ticked for one table. */
export interface Choice {
  add?: boolean;
  /** The fingerprint of the differing rows as the maker saw them. It lapses when those rows change. */
  replace?: string;
}

export type Choices = Record<string, Choice>;

export const keyOf = ({ schema, name }: { schema: string; name: string }) => JSON.stringify([schema, name]);

export const canBeCopied = ({ problem, missing, different }: Comparison) => !problem && missing + different > 0;

export const isChosen = (table: Comparison, choices: Choices) =>
  canBeCopied(table) && Boolean(choices[keyOf(table)]?.add);

export const isReplaced = (table: Comparison, choices: Choices) =>
  isChosen(table, choices) && choices[keyOf(table)]?.replace === table.fingerprint;

/** The tables with differing rows that stay as they are, and that this table's copied rows may point at. */
export function doubtfulLinks(table: Comparison, all: Comparison[], choices: Choices): Comparison[] {
  if (table.missing === 0 && !isReplaced(table, choices)) return [];
  const referred = table.refers_to.map(keyOf);
  return all.filter((other) => referred.includes(keyOf(other)) && other.different > 0 && !isReplaced(other, choices));
}
