import type { Rows } from "../../data/queries";
import { count } from "../../lib/format";

/** The result of running SQL, in a sentence. */
export function describeResult({
  columns,
  rows,
  truncated,
  affected,
  statements,
  rolled_back,
  snapshot,
}: Rows): string {
  if (rolled_back) {
    const discarded = snapshot == null ? "Nothing was kept" : "The last changes were not kept";
    return `${discarded}: the SQL began a transaction and did not end it with COMMIT.`;
  }
  if (columns.length > 0) {
    return truncated ? `Only the first ${count(rows.length, "row")} can be shown.` : count(rows.length, "row");
  }
  if (affected === 0) return "Done.";
  return `Done: ${count(affected, "row")} changed${statements > 1 ? " by the last statement" : ""}.`;
}
