import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { routeQuery } from "../api/routeQuery";
import { count } from "../lib/format";
import { Button } from "../ui/Button";
import { Disclosure } from "../ui/Disclosure";
import { useWorkspace } from "../workspace/context";
import { ContentsDialog } from "./ContentsDialog";
import { snapshotTime } from "./snapshotLabels";

/** Opens the rows that one merge could not carry over. */
export function LeftBehindButton({ rows, label }: { rows: string; label: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button small onClick={() => setOpen(true)}>
        {label}
      </Button>
      {isOpen && <LeftBehindDialog rows={rows} onClose={() => setOpen(false)} />}
    </>
  );
}

function LeftBehindDialog({ rows, onClose }: { rows: string; onClose(): void }) {
  const { id } = useWorkspace().app;
  return (
    <ContentsDialog
      title="Rows left behind"
      description="They had no place in the version that you went to. They come back with the version that you left."
      contents={useQuery(routeQuery("/api/v1/apps/{id}/data/left-behind/{rows}", { path: { id, rows } }))}
      downloadUrl={`/api/v1/apps/${id}/data/left-behind/${rows}/download`}
      onClose={onClose}
    />
  );
}

/** Every set of rows that a merge has left behind in this app, if there is any. */
export function LeftBehindList() {
  const { id } = useWorkspace().app;
  const sets = useQuery(routeQuery("/api/v1/apps/{id}/data/left-behind", { path: { id } })).data?.left_behind ?? [];
  if (sets.length === 0) return null;
  return (
    <Disclosure summary="Rows left behind">
      <ul aria-label="Rows left behind" className="mt-2 divide-y rounded-xl border">
        {sets.map(({ id, tables, at }) => (
          <li key={id} className="flex items-center gap-3 px-3 py-2.5">
            <div className="min-w-0 flex-1">
              <p className="font-medium wrap-anywhere">
                {tables.map(({ table, rows }) => `${count(rows, "row")} of ${table}`).join(", ")}
              </p>
              <time dateTime={at} className="text-xs text-muted">
                {snapshotTime(at)}
              </time>
            </div>
            <LeftBehindButton rows={id} label="See them" />
          </li>
        ))}
      </ul>
    </Disclosure>
  );
}
