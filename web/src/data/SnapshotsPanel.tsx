import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Archive, Database, FileKey, Folder, Globe } from "lucide-react";
import { useId } from "react";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Problem } from "../ui/Callout";
import { Waiting } from "../ui/Spinner";
import { TimeAgo } from "../ui/TimeAgo";
import { useWorkspace } from "../workspace/context";
import { Empty } from "./Empty";
import { type DataSnapshot, snapshotsQuery } from "./queries";
import { restoreSnapshots } from "./restore";

const stores = {
  database: { name: "Database", Icon: Database },
  browser: { name: "Browser storage", Icon: Globe },
  files: { name: "Files", Icon: Folder },
  env: { name: ".env files", Icon: FileKey },
} satisfies Record<DataSnapshot["store"], unknown>;

export function SnapshotsPanel() {
  const { data, error, hasNextPage, fetchNextPage, isFetchingNextPage } = useInfiniteQuery(
    snapshotsQuery(useWorkspace().app.id),
  );
  if (!data) {
    return error ? <Problem>{error.message}</Problem> : <Waiting className="justify-center py-12">Loading…</Waiting>;
  }
  const snapshots = data.pages.flatMap((page) => page.snapshots.toReversed());
  if (snapshots.length === 0) {
    return (
      <Empty icon={Archive} title="No snapshots yet">
        Once the app holds data, a copy is kept at each turn and each time you go to another version.
      </Empty>
    );
  }
  return (
    <div className="space-y-3">
      <p className="text-muted">Restoring one leaves the code as it is, and first saves the data that it replaces.</p>
      <ul aria-label="Snapshots" className="divide-y rounded-xl border">
        {snapshots.map((snapshot) => (
          <SnapshotRow key={snapshot.id} snapshot={snapshot} />
        ))}
      </ul>
      {hasNextPage && (
        <Button busy={isFetchingNextPage} onClick={() => fetchNextPage()}>
          Show older snapshots
        </Button>
      )}
    </div>
  );
}

function SnapshotRow({ snapshot }: { snapshot: DataSnapshot }) {
  const { app, timeline, isLive } = useWorkspace();
  const restore = useMutation({ scope: { id: app.id }, mutationFn: () => restoreSnapshots(app.id, [snapshot.id]) });
  const { name, Icon } = stores[snapshot.store];
  const version = timeline.find(snapshot.version);
  const description = useId();
  return (
    <li className="flex items-center gap-3 px-3 py-2.5">
      <Icon className="text-muted" />
      <div id={description} className="min-w-0 flex-1">
        <p className="flex flex-wrap items-center gap-x-2">
          <span className="wrap-anywhere">
            <span className="font-medium">{name}:</span> {snapshot.summary}
          </span>
          {snapshot.by_turn && <Badge>Changed by the agent</Badge>}
        </p>
        <p className="truncate text-xs text-muted">
          <TimeAgo time={snapshot.at} />
          {version && !isLive && ` · with version ${version.number}`}
        </p>
      </div>
      <Button
        small
        aria-describedby={description}
        busy={restore.isPending}
        disabled={Boolean(app.running_turn)}
        onClick={() => restore.mutate()}
      >
        Restore
      </Button>
    </li>
  );
}
