import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState } from "react";
import { hasCode } from "../../api/client";
import { refresh } from "../../api/refresh";
import { RowsTable } from "../../data/RowsTable";
import { createStore, useStore } from "../../lib/store";
import { Button } from "../../ui/Button";
import { Callout, ErrorCallout } from "../../ui/Callout";
import { ConfirmDialog } from "../../ui/ConfirmDialog";
import { useWorkspace } from "../../workspace/context";
import { NeedsDatabase } from "./NeedsDatabase";
import { PutBack } from "./PutBack";
import type { Database } from "./queries";
import { runSql } from "./queries";
import { describeResult } from "./result";
import { tableName } from "./tableName";

/** The typed SQL of each app. It is kept here so that it survives a visit to another section. */
const drafts = createStore<Record<string, string>>({});

export function SqlPanel() {
  return <NeedsDatabase>{(database) => <SqlBox database={database} />}</NeedsDatabase>;
}

function SqlBox({ database }: { database: Database }) {
  const { id } = useWorkspace().app;
  const sql = useStore(drafts)[id] ?? "";
  const [isAsking, setAsking] = useState(false);
  const run = useMutation({
    mutationFn: (writes: "with_snapshot" | "always") => runSql(id, sql, writes),
    onError: (error) => setAsking(hasCode(error, "conflict")),
    // The server may have taken a snapshot before it ran the SQL.
    onSettled: () => void refresh("snapshots", id),
    meta: { quiet: true },
  });
  const example = database.tables.find(({ schema }) => schema === "public");
  return (
    <div className="flex h-full flex-col gap-3">
      <form
        className="space-y-2"
        onSubmit={(event) => {
          event.preventDefault();
          if (sql.trim() && !run.isPending) run.mutate("with_snapshot");
        }}
      >
        <textarea
          aria-label="SQL"
          rows={5}
          value={sql}
          placeholder={example ? `select * from ${tableName(example)}` : "select now()"}
          autoCapitalize="off"
          autoCorrect="off"
          spellCheck={false}
          className="field block h-auto py-2 font-mono"
          onChange={(event) => drafts.set({ ...drafts.get(), [id]: event.target.value })}
          onKeyDown={(event) => {
            if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
          }}
        />
        <div className="flex items-center gap-3">
          <Button
            type="submit"
            look="primary"
            icon={Play}
            title="Ctrl+Enter"
            busy={run.isPending}
            disabled={!sql.trim()}
          >
            Run
          </Button>
          <p className="text-xs text-muted">
            This is the app's real data. A snapshot is taken before anything is changed.
          </p>
        </div>
      </form>
      <ErrorCallout>{run.error?.message}</ErrorCallout>
      {isAsking && (
        <ConfirmDialog
          title="Run it with no snapshot?"
          description="What it changes could not be put back."
          action="Run it anyway"
          onConfirm={async () => run.mutate("always")}
          onClose={() => setAsking(false)}
        >
          <Callout tone="warn">{run.error?.message}</Callout>
        </ConfirmDialog>
      )}
      {run.data && run.data.columns.length > 0 && <RowsTable label="Result" rows={run.data} />}
      {run.data?.no_snapshot && <Callout tone="warn">{run.data.no_snapshot}</Callout>}
      <div className="flex flex-wrap items-center gap-x-3 gap-y-2">
        <p role="status" className="text-muted">
          {run.data && describeResult(run.data)}
        </p>
        {run.data?.snapshot != null && (
          <PutBack key={run.data.snapshot} snapshot={run.data.snapshot} change="this SQL" onDone={run.reset} />
        )}
      </div>
    </div>
  );
}
