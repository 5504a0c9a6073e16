import clsx from "clsx";
import { ArrowDown, ArrowUp } from "lucide-react";
import { useState } from "react";
import { Dialog } from "../ui/Dialog";
import type { Rows } from "./queries";

const CELL_CHARS = 120;

export interface Sort {
  column: string;
  descending: boolean;
}

/** What makes a table more than a view. Rows and columns are given by their index. */
interface Controls {
  sort?: Sort;
  onSort(column: string): void;
  selected: ReadonlySet<number>;
  onSelect(rows: number[], isSelected: boolean): void;
  onOpen(row: number, column?: number): void;
}

interface Props {
  label: string;
  rows: Pick<Rows, "columns" | "rows">;
  /** The type of each column, if known. */
  types?: string[];
  /** How many rows come before these. */
  offset?: number;
  controls?: Controls;
}

const asText = (value: unknown, indent?: number) =>
  typeof value === "string" ? value : JSON.stringify(value, null, indent);

/** A table of rows, with long values truncated. A click on a row's number opens the whole row. */
export function RowsTable({ label, rows: { columns, rows }, types, offset = 0, controls }: Props) {
  const [opened, open] = useState<{ number: number; values: unknown[] }>();
  // Two columns of a query may have one name.
  const keyed = columns.map((name, index) => ({ name, index, key: `${index} ${name}` }));
  const numbered = rows.map((values, index) => ({ index, number: offset + index + 1, values }));
  const all = numbered.map(({ index }) => index);
  return (
    <section
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
      tabIndex={0}
      className="relative min-h-0 overflow-auto rounded-xl border -outline-offset-2"
    >
      <table className="w-full text-left whitespace-nowrap">
        <thead className="sticky top-0 bg-well">
          <tr>
            {controls && (
              <th className="w-0">
                <Tick
                  label="Select all rows on this page"
                  checked={all.length > 0 && all.every((index) => controls.selected.has(index))}
                  onChange={(isSelected) => controls.onSelect(all, isSelected)}
                />
              </th>
            )}
            <th className="w-0">
              <span className="sr-only">Row</span>
            </th>
            {keyed.map(({ name, index, key }) => (
              <Heading key={key} name={name} index={index} type={types?.[index]} controls={controls} />
            ))}
          </tr>
        </thead>
        <tbody>
          {numbered.map((row) => (
            <tr
              key={row.number}
              className={clsx("border-t", controls?.selected.has(row.index) ? "bg-well" : "hover:bg-page")}
            >
              {controls && (
                <td>
                  <Tick
                    label={`Select row ${row.number}`}
                    checked={controls.selected.has(row.index)}
                    onChange={(isSelected) => controls.onSelect([row.index], isSelected)}
                  />
                </td>
              )}
              <td>
                <button
                  type="button"
                  aria-label={`Open row ${row.number}`}
                  title="Open this row"
                  onClick={() => (controls ? controls.onOpen(row.index) : open(row))}
                  className="h-9 w-full min-w-10 px-2 text-xs text-muted tabular-nums -outline-offset-2 hover:text-accent hover:underline"
                >
                  {row.number}
                </button>
              </td>
              {keyed.map(({ index, key }) => (
                // biome-ignore lint/a11y/useKeyWithClickEvents: the row's number opens it by keyboard
                <td
                  key={key}
                  // Dragging across a value selects it for copying.
                  onClick={() => getSelection()?.isCollapsed !== false && controls?.onOpen(row.index, index)}
                  className={clsx(
                    "max-w-72 truncate px-3",
                    row.values[index] === null && "text-muted italic",
                    controls && "cursor-pointer hover:bg-well",
                  )}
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

interface HeadingProps {
  name: string;
  index: number;
  type?: string;
  controls?: Controls;
}

function Heading({ name, index, type, controls }: HeadingProps) {
  const sort = controls?.sort?.column === name ? controls.sort : undefined;
  const Arrow = sort?.descending ? ArrowDown : ArrowUp;
  return (
    <th aria-sort={sort && (sort.descending ? "descending" : "ascending")} className="relative px-3 py-2 font-semibold">
      {name} <span className="text-xs font-normal text-muted">{type}</span>
      {/* The button covers the heading. It can't contain it, since no button's name may hold the maker's words. */}
      {controls && (
        <>
          <button
            type="button"
            aria-label={`Sort by column ${index + 1}`}
            title="Sort by this column"
            onClick={() => controls.onSort(name)}
            className="peer absolute inset-0 -outline-offset-2"
          />
          <Arrow
            className={clsx("ml-1 inline size-3.5", sort ? "text-accent" : "invisible text-muted peer-hover:visible")}
          />
        </>
      )}
    </th>
  );
}

function Tick({ label, checked, onChange }: { label: string; checked: boolean; onChange(on: boolean): void }) {
  return (
    <label className="flex h-9 items-center pr-1 pl-3">
      <input
        type="checkbox"
        aria-label={label}
        className="size-4 accent-accent"
        checked={checked}
        onChange={({ target }) => onChange(target.checked)}
      />
    </label>
  );
}
