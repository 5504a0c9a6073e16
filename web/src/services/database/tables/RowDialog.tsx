import { useMutation } from "@tanstack/react-query";
import { RotateCw, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button } from "../../../ui/Button";
import { Callout, ErrorCallout } from "../../../ui/Callout";
import { Dialog } from "../../../ui/Dialog";
import { tableName } from "../tableName";
import { type AppTable, addRow, type Column, editRow, type Row, readRow, type Values, type Written } from "./requests";
import { ValueField } from "./ValueField";
import { WriteForm } from "./WriteForm";

interface Props {
  table: AppTable;
  columns: Column[];
  /** The row to edit, with its values whole. Without one, a row is added. */
  row?: Row;
  /** The index of the column to begin in. */
  focus?: number;
  onDelete(row: Row): void;
  onWritten(written: Written): void;
  onClose(): void;
}

/** What a column holds in a new row until the maker types. */
function initial({ has_default, is_nullable, kind }: Column) {
  if (has_default) return undefined;
  return kind === "text" && !is_nullable ? "" : null;
}

/** The form that adds a row or edits one. */
export function RowDialog({ table, columns, row: opened, focus, onDelete, onWritten, onClose }: Props) {
  const [row, setRow] = useState(opened);
  const [typed, setTyped] = useState(new Map<string, string | null | undefined>());
  const [isStale, setStale] = useState(false);
  const reload = useMutation({
    async mutationFn({ id }: Row) {
      const current = await readRow(table, id);
      if (current.values.length === columns.length) return current;
      throw new Error("The table's columns have changed. Close this, and open the row again.");
    },
    onSuccess: (current) => {
      setRow(current);
      setStale(false);
    },
    meta: { quiet: true },
  });

  const fields = columns.map((column, index) => {
    const stored = row ? row.values[index] : initial(column);
    return { column, stored, value: typed.has(column.name) ? typed.get(column.name) : stored };
  });
  const values: Values = Object.fromEntries(
    fields.flatMap(({ column, stored, value }) =>
      value === undefined || column.is_read_only || (row && value === stored) ? [] : [[column.name, value]],
    ),
  );
  const focused =
    focus ?? columns.findIndex((column) => !column.is_read_only && !(column.is_key && column.has_default));
  return (
    <Dialog title={row ? "Edit row" : "Add a row"} description={`In ${tableName(table)}`} onClose={onClose}>
      <WriteForm
        // A form of its own for each version, so that the error about the old one goes away.
        key={row?.id.version}
        action={row ? "Save" : "Add"}
        disabled={row && Object.keys(values).length === 0}
        write={row ? editRow(table, row.id, values) : addRow(table, values)}
        onWritten={onWritten}
        onRowChanged={() => setStale(true)}
        onCancel={onClose}
        buttons={
          row && (
            <Button look="ghost" icon={Trash2} className="-order-1 mr-auto" onClick={() => onDelete(row)}>
              Delete
            </Button>
          )
        }
      >
        {/* Only the fields scroll, so that an error and the buttons stay in sight. */}
        <div className="-mx-5 max-h-[calc(100dvh-22rem)] min-h-24 space-y-3 overflow-y-auto border-y px-5 py-3">
          {fields.map(({ column, value }, index) => (
            <ValueField
              key={column.name}
              column={column}
              value={value}
              isNew={!row}
              autoFocus={index === focused}
              onValue={(value) => setTyped(new Map(typed).set(column.name, value))}
            />
          ))}
        </div>
        {row && isStale && !reload.error && (
          <Button icon={RotateCw} busy={reload.isPending} onClick={() => reload.mutate(row)}>
            Load the row as it is now
          </Button>
        )}
        {reload.isSuccess && !isStale && (
          <Callout tone="info">This is the row as it is now, with what you typed on top.</Callout>
        )}
        <ErrorCallout>{reload.error?.message}</ErrorCallout>
      </WriteForm>
    </Dialog>
  );
}
