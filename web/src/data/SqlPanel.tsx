import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { refreshApp } from "../api/queries";
import { createStore, useStore } from "../lib/store";
import { count } from "../lib/words";
import { Button } from "../ui/Button";
import { Problem } from "../ui/Callout";
import { useWorkspace } from "../workspace/context";
import { NeedsDatabase } from "./NeedsDatabase";
import { type Database, type Rows, runSql } from "./queries";
import { RowsTable } from "./RowsTable";
import { tableName } from "./sql";

/** By app. It outlasts a look at another section. */
const drafts = createStore<Record<string, string>>({});

export function SqlPanel() {
  return <NeedsDatabase>{(database) => <SqlBox database={database} />}</NeedsDatabase>;
}

function SqlBox({ database }: { database: Database }) {
  const { id } = useWorkspace().app;
  const sql = useStore(drafts)[id] ?? "";
  const run = useMutation({
    mutationFn: () => runSql(id, sql),
    // It may have taken a snapshot.
    onSettled: () => void refreshApp(id),
    meta: { quiet: true },
  });
  const example = database.tables.find(({ schema }) => schema === "public");
  return (
    <div className="flex h-full flex-col gap-3">
      <form
        className="space-y-2"
        onSubmit={(event) => {
          event.preventDefault();
          if (sql.trim() && !run.isPending) run.mutate();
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
            This is the app's real data. A snapshot is taken before rows are changed.
          </p>
        </div>
      </form>
      <Problem>{run.error?.message}</Problem>
      {run.data && run.data.columns.length > 0 && <RowsTable label="Result" rows={run.data} />}
      <p role="status" className="text-muted">
        {run.data && describe(run.data)}
      </p>
    </div>
  );
}

function describe({ columns, rows, truncated, affected }: Rows): string {
  if (columns.length === 0) return affected > 0 ? `Done: ${count(affected, "row")} changed.` : "Done.";
  return truncated ? `Only the first ${count(rows.length, "row")} can be shown.` : count(rows.length, "row");
}
