import clsx from "clsx";
import { useState } from "react";
import { Dialog } from "../ui/Dialog";
import type { Rows } from "./queries";

const CELL_CHARS = 120;

interface Props {
  label: string;
  rows: Pick<Rows, "columns" | "rows">;
  /** The type of each column, if known. */
  types?: string[];
  /** How many rows come before these. */
  offset?: number;
}

const asText = (value: unknown, indent?: number) =>
  typeof value === "string" ? value : JSON.stringify(value, null, indent);

/** A table of rows, with long values truncated. A click on a row's number opens the whole row. */
export function RowsTable({ label, rows: { columns, rows }, types, offset = 0 }: Props) {
  const [opened, open] = useState<{ number: number; values: unknown[] }>();
  // Two columns of a query may have one name.
  const keyed = columns.map((name, index) => ({ name, index, key: `${index} ${name}` }));
  const numbered = rows.map((values, index) => ({ number: offset + index + 1, values }));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <section aria-label={label} tabIndex={0} className="min-h-0 overflow-auto rounded-xl border -outline-offset-2">
      <table className="w-full text-left whitespace-nowrap">
        <thead className="sticky top-0 bg-well">
          <tr>
            <th className="w-0">
              <span className="sr-only">Row</span>
            </th>
            {keyed.map(({ name, index, key }) => (
              <th key={key} className="px-3 py-2 font-semibold">
                {name} <span className="text-xs font-normal text-muted">{types?.[index]}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {numbered.map((row) => (
            <tr key={row.number} className="border-t hover:bg-page">
              <td>
                <button
                  type="button"
                  aria-label={`Open row ${row.number}`}
                  title="Open this row"
                  onClick={() => open(row)}
                  className="h-9 w-full min-w-10 px-2 text-xs text-muted tabular-nums -outline-offset-2 hover:text-accent hover:underline"
                >
                  {row.number}
                </button>
              </td>
              {keyed.map(({ index, key }) => (
                <td
                  key={key}
                  className={clsx("max-w-72 truncate px-3", row.values[index] === null && "text-muted italic")}
                >
                  {asText(row.values[index]).slice(0, CELL_CHARS)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {opened && (
        <Dialog wide title={`Row ${opened.number}`} description={label} onClose={() => open(undefined)}>
          <dl className="space-y-3">
            {keyed.map(({ name, index, key }) => (
              <div key={key}>
                <dt className="text-xs font-medium text-muted">{name}</dt>
                <dd className="whitespace-pre-wrap wrap-anywhere">{asText(opened.values[index], 2)}</dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </section>
  );
}
