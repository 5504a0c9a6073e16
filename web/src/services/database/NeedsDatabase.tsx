import { useMutation, useQuery } from "@tanstack/react-query";
import { Database as DatabaseIcon, Plus } from "lucide-react";
import { type ReactNode, use, useEffect } from "react";
import { api, call, forApp } from "../../api/client";
import { queryClient } from "../../api/queryClient";
import { refreshApp, refreshDatabase } from "../../api/refresh";
import { Button } from "../../ui/Button";
import { ErrorCallout } from "../../ui/Callout";
import { Empty } from "../../ui/Empty";
import { Loading } from "../../ui/Spinner";
import { useWorkspace } from "../../workspace/context";
import { PanelShownContext } from "../../workspace/panel";
import type { Database } from "./queries";
import { databaseQuery } from "./queries";

/** Shows its content for the app's database, or offers to add one. */
export function NeedsDatabase({ children }: { children(database: Database): ReactNode }) {
  const { app, isPublishedCopy } = useWorkspace();
  const { id, head, running_turn } = app;
  const shown = use(PanelShownContext);
  const { data: database, error, refetch } = useQuery({ ...databaseQuery(id), enabled: shown });

  // biome-ignore lint/correctness/useExhaustiveDependencies: a move or a turn may have changed the rows
  useEffect(() => {
    if (shown) void refreshDatabase(id);
  }, [id, shown, head, running_turn]);

  if (error) {
    return (
      <div className="space-y-3">
        <ErrorCallout>{error.message}</ErrorCallout>
        <Button onClick={() => refetch()}>Try again</Button>
      </div>
    );
  }
  if (database === undefined) return <Loading className="justify-center py-12">Opening the database…</Loading>;
  if (database) return children(database);
  if (!isPublishedCopy) return <AddDatabase />;
  return (
    <Empty icon={DatabaseIcon} title="The published app has no database">
      Add one under Preview data, then publish again.
    </Empty>
  );
}

function AddDatabase() {
  const { id, running_turn } = useWorkspace().app;
  const add = useMutation({
    mutationFn: () => call(api.POST("/api/v1/apps/{id}/database", { ...forApp(id), body: { scaffold: true } })),
    onSuccess: (database) => queryClient.setQueryData(databaseQuery(id).queryKey, database),
    onSettled: () => void refreshApp(id),
  });
  const button = (
    <Button
      look="primary"
      icon={Plus}
      busy={add.isPending}
      disabled={Boolean(running_turn)}
      onClick={() => add.mutate()}
    >
      Add a database
    </Button>
  );
  return (
    <Empty icon={DatabaseIcon} title="This app has no database" actions={button}>
      With one, everyone who opens the app sees the same data. When you go back to an earlier version, the data goes
      with it.{running_turn && " You can add one when the agent has finished."}
    </Empty>
  );
}
