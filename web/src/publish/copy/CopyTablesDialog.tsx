import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../../api/client";
import { routeQuery } from "../../api/routeQuery";
import { count } from "../../lib/format";
import { onlyWhenAsked } from "../../services/database/queries";
import { LastChange } from "../../services/database/tables/LastChange";
import type { Written } from "../../services/database/tables/requests";
import { WriteForm } from "../../services/database/tables/WriteForm";
import { Button } from "../../ui/Button";
import { ErrorCallout } from "../../ui/Callout";
import { Dialog, DialogActions } from "../../ui/Dialog";
import { Loading } from "../../ui/Spinner";
import { useWorkspace } from "../../workspace/context";
import { AsPublishedCopy } from "../AsPublishedCopy";
import { type Choices, isChosen, isReplaced, keyOf } from "./choices";
import { TableChoice } from "./TableChoice";

export default function CopyTablesDialog({ publishedCopy, onClose }: { publishedCopy: string; onClose(): void }) {
  const { id } = useWorkspace().app;
  return (
    <Dialog
      title="Copy tables"
      description="Choose the tables whose rows go from the preview to the published app. No row is deleted, and none is changed unless you say so."
      onClose={onClose}
    >
      {/* The published app is what changes, so its snapshot is the one to put back. */}
      <AsPublishedCopy id={publishedCopy}>
        <CopyTables previewId={id} onClose={onClose} />
      </AsPublishedCopy>
    </Dialog>
  );
}

function CopyTables({ previewId, onClose }: { previewId: string; onClose(): void }) {
  const path = { id: previewId };
  const { data, error, refetch } = useQuery({
    ...routeQuery("/api/v1/apps/{id}/database/copy", { path }),
    ...onlyWhenAsked,
    gcTime: 0,
  });
  const [choices, setChoices] = useState<Choices>({});
  const [written, setWritten] = useState<Written>();

  if (written) {
    return (
      <>
        <LastChange written={written} onPutBack={onClose} />
        {written.snapshot != null && (
          <p className="text-xs text-muted">
            Putting it back also takes out what visitors have entered since. That is kept in the Data tab, under Live
            data, Snapshots.
          </p>
        )}
        <DialogActions>
          <Button look="primary" onClick={onClose}>
            Done
          </Button>
        </DialogActions>
      </>
    );
  }
  if (error) return <ErrorCallout>{error.message}</ErrorCallout>;
  if (!data) return <Loading>Comparing the preview with the published app…</Loading>;
  if (data.tables.length === 0) return <p>The preview has no tables yet.</p>;

  const chosen = data.tables.filter((table) => isChosen(table, choices));
  const added = chosen.reduce((sum, table) => sum + table.missing, 0);
  const replaced = chosen.reduce((sum, table) => sum + (isReplaced(table, choices) ? table.different : 0), 0);
  const tables = chosen.map((table) => ({
    schema: table.schema,
    name: table.name,
    replace: isReplaced(table, choices) ? table.fingerprint : undefined,
  }));
  return (
    <WriteForm
      action={describe(added, replaced)}
      look={replaced > 0 ? "danger" : "primary"}
      disabled={added + replaced === 0}
      write={(without_snapshot) =>
        call(
          api.POST("/api/v1/apps/{id}/database/copy", {
            params: { path, query: { without_snapshot } },
            body: { tables },
          }),
        )
      }
      onWritten={setWritten}
      onRowChanged={refetch}
      onCancel={onClose}
    >
      <ul aria-label="Tables" className="divide-y rounded-xl border">
        {data.tables.map((table) => (
          <TableChoice
            key={keyOf(table)}
            table={table}
            all={data.tables}
            choices={choices}
            onChoose={(choice) => setChoices({ ...choices, [keyOf(table)]: choice })}
          />
        ))}
      </ul>
      <p className="text-xs text-muted">
        A snapshot comes first, so you can put it back. Rows that were deleted only in the published app are added
        again. Uploaded files are not copied.
      </p>
    </WriteForm>
  );
}

function describe(added: number, replaced: number): string {
  if (replaced === 0) return added === 0 ? "Copy" : `Add ${count(added, "row")}`;
  return added === 0 ? `Replace ${count(replaced, "row")}` : `Add ${count(added, "row")}, replace ${replaced}`;
}
