import type { Key, ReactNode } from "react";
import "./kit.css";

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: { title: string; cell(row: Row): ReactNode; isNumber?: boolean }[];
}

/** If it is too wide, it scrolls by itself, and the page does not. */
export function Table<Row extends { id: Key }>({ label, rows, columns }: Props<Row>) {
  return (
    <div className="kit-table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, isNumber }) => (
              <th key={title} scope="col" data-number={isNumber || undefined}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.id}>
              {columns.map(({ title, cell, isNumber }) => (
                <td key={title} data-number={isNumber || undefined}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
