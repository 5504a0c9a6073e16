import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { count } from "../lib/format";
import { ErrorCallout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { type DataSnapshot, type SnapshotTable, snapshotContentsQuery } from "./queries";
import { RowsTable } from "./RowsTable";
import { snapshotReason, snapshotTime } from "./snapshotLabels";
import { TableChooser } from "./TableChooser";

interface Props {
  title: string;
  snapshot: DataSnapshot;
  restoreButton: ReactNode;
  onClose(): void;
}

export function SnapshotDialog({ title, snapshot, restoreButton, onClose }: Props) {
  const { id } = useWorkspace().app;
  const { data, error } = useQuery(snapshotContentsQuery(id, snapshot.id));
  return (
    <Dialog
      wide
      title={title}
      description={`${snapshotReason(snapshot)}, ${snapshotTime(snapshot.at)}`}
      onClose={onClose}
    >
      {snapshot.sql && (
        <pre className="rounded-lg bg-well px-3 py-2 font-mono text-xs whitespace-pre-wrap wrap-anywhere">
          {snapshot.sql}
        </pre>
      )}
      <ErrorCallout>{error?.message}</ErrorCallout>
      {data ? <Tables tables={data.tables} /> : !error && <Loading className="justify-center py-12">Reading…</Loading>}
      <div className="flex items-center justify-between gap-3">
        <a
          download
          href={`/api/v1/apps/${id}/data/snapshots/${snapshot.id}/download`}
          className="link inline-flex items-center gap-1.5 py-1"
        >
          <Download />
          Download all of it
        </a>
        {restoreButton}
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
