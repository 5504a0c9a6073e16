import type { Outline } from "../api/types";
import { markStack } from "./timeline";

/** Past this many, branches share the last column. */
export const COLUMNS = 5;

/** The lines in one version's row, with the newest version at the top. The stack runs down column 0. */
export interface GraphRow {
  /** Where its dot is. */
  column: number;
  /** Columns whose line goes by from top to bottom. */
  passing: number[];
  /** Columns whose line comes from the top and ends in the dot: its children. */
  arriving: number[];
  /** The column in which the line to its parent leaves at the bottom. */
  leaving?: number;
}

/** A row for each version number, in one pass. Branches that part at one version share their line to it. */
export function layOutGraph(parents: Outline["parents"], tip: number): GraphRow[] {
  const onStack = markStack(parents, tip);
  const rows = new Array<GraphRow>(parents.length);
  /** For each version, the column of the branch line that is heading down to it. */
  const columnHeadingTo = new Map<number, number>();
  const lines = new Array<number>(COLUMNS).fill(0);
  const use = (column: number, change: number) => lines.splice(column, 1, (lines[column] ?? 0) + change);
  const freeColumn = () => (lines.includes(0, 1) ? lines.indexOf(0, 1) : COLUMNS - 1);

  for (let number = parents.length - 1; number >= 0; number--) {
    const parent = parents[number] ?? undefined;
    const side = columnHeadingTo.get(number);
    const arriving = side === undefined ? [] : [side];
    if (onStack[number] && number !== tip) arriving.push(0);
    for (const column of arriving) use(column, -1);

    const column = onStack[number] ? 0 : (side ?? freeColumn());
    const passing = lines.flatMap((count, index) => (count > 0 ? [index] : []));
    const joined = column > 0 && parent !== undefined ? columnHeadingTo.get(parent) : undefined;
    if (parent !== undefined && joined === undefined) {
      use(column, 1);
      if (column > 0) columnHeadingTo.set(parent, column);
    }
    rows[number] = { column, passing, arriving, leaving: parent === undefined ? undefined : (joined ?? column) };
  }
  return rows;
}
