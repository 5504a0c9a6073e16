import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Archive, Database, FileKey, Folder, Globe } from "lucide-react";
import { useId, useState } from "react";
import { Button } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Empty } from "../ui/Empty";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { LeftBehindList } from "./LeftBehind";
import { type DataSnapshot, snapshotsQuery } from "./queries";
import { restoreSnapshots } from "./restore";
import { SnapshotDialog } from "./SnapshotDialog";
import { snapshotReason, snapshotTime } from "./snapshotLabels";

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
    return error ? (
      <ErrorCallout>{error.message}</ErrorCallout>
    ) : (
      <Loading className="justify-center py-12">Loading…</Loading>
    );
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
      <LeftBehindList />
      <p className="text-muted">
        Newest first. Restoring one leaves the code as it is, and first saves the data that it replaces.
      </p>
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
  const { app, timeline, isPublishedCopy } = useWorkspace();
  const restore = useMutation({ scope: { id: app.id }, mutationFn: () => restoreSnapshots(app.id, [snapshot.id]) });
  const { name, Icon } = stores[snapshot.store];
  const version = timeline.find(snapshot.version);
  const description = useId();
  const [isOpen, setOpen] = useState(false);
  const restoreButton = (
    <Button
      small
      aria-describedby={description}
      busy={restore.isPending}
      disabled={Boolean(app.running_turn)}
      onClick={() => restore.mutate(undefined, { onSuccess: () => setOpen(false) })}
    >
      Restore
    </Button>
  );
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-2 px-3 py-2.5">
      <Icon className="text-muted" />
      <div id={description} className="min-w-0 flex-1 basis-52">
        <p className="font-medium">{snapshotReason(snapshot)}</p>
        {snapshot.sql && <p className="truncate font-mono text-xs">{snapshot.sql}</p>}
        <p className="text-xs text-muted">
          {name}: {snapshot.summary} · <time dateTime={snapshot.at}>{snapshotTime(snapshot.at)}</time>
          {version && !isPublishedCopy && ` · version ${version.number}`}
        </p>
      </div>
      <div className="ml-auto flex gap-2">
        <Button small look="ghost" aria-describedby={description} onClick={() => setOpen(true)}>
          Look inside
        </Button>
        {restoreButton}
      </div>
      {isOpen && (
        <SnapshotDialog
          title={`${name}: ${snapshot.summary}`}
          snapshot={snapshot}
          restoreButton={restoreButton}
          onClose={() => setOpen(false)}
        />
      )}
    </li>
  );
}
