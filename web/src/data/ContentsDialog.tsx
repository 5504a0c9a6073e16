import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { count } from "../lib/format";
import { ErrorCallout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Spinner";
import type { SnapshotTable } from "./queries";
import { RowsTable } from "./RowsTable";
import { TableChooser } from "./TableChooser";

interface Props {
  title: string;
  description: string;
  contents: { data?: { tables: SnapshotTable[] }; error: Error | null };
  downloadUrl: string;
  /** Shown above the rows. */
  children?: ReactNode;
  action?: ReactNode;
  onClose(): void;
}

/** The first rows of stored tables, and a link to all of them. */
export function ContentsDialog({ contents: { data, error }, downloadUrl, children, action, ...dialog }: Props) {
  return (
    <Dialog wide {...dialog}>
      {children}
      <ErrorCallout>{error?.message}</ErrorCallout>
      {data ? <Tables tables={data.tables} /> : !error && <Loading className="justify-center py-12">Reading…</Loading>}
      <div className="flex items-center justify-between gap-3">
        <a download href={downloadUrl} className="link inline-flex items-center gap-1.5 py-1">
          <Download />
          Download all of it
        </a>
        {action}
      </div>
    </Dialog>
  );
}

function Tables({ tables: all }: { tables: SnapshotTable[] }) {
  const [chosen, choose] = useState<string>();
  const tables = all.filter(({ name }) => name !== "migrations.applied");
  const table = tables.find(({ name }) => name === chosen) ?? tables[0];
  if (!table) return <p className="text-muted">It holds no rows.</p>;
  const choices = tables.map(({ name, total }) => ({ value: name, name, rows: total }));
  return (
    <div className="flex max-h-[50dvh] flex-col gap-2">
      <div className="flex">
        <TableChooser choices={choices} value={table.name} onChoose={choose} />
      </div>
      <RowsTable label={`Rows of ${table.name}`} rows={table} />
      {table.rows.length < table.total && (
        <p className="text-muted">
          The first {table.rows.length} of {count(table.total, "row")}
        </p>
      )}
    </div>
  );
}
