import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useWorkspace } from "../workspace/context";
import { ContentsDialog } from "./ContentsDialog";
import { type DataSnapshot, snapshotContentsQuery } from "./queries";
import { snapshotReason, snapshotTime } from "./snapshotLabels";

interface Props {
  title: string;
  snapshot: DataSnapshot;
  restoreButton: ReactNode;
  onClose(): void;
}

export function SnapshotDialog({ title, snapshot, restoreButton, onClose }: Props) {
  const { id } = useWorkspace().app;
  return (
    <ContentsDialog
      title={title}
      description={`${snapshotReason(snapshot)}, ${snapshotTime(snapshot.at)}`}
      contents={useQuery(snapshotContentsQuery(id, snapshot.id))}
      downloadUrl={`/api/v1/apps/${id}/data/snapshots/${snapshot.id}/download`}
      action={restoreButton}
      onClose={onClose}
    >
      {snapshot.sql && (
        <pre className="rounded-lg bg-well px-3 py-2 font-mono text-xs whitespace-pre-wrap wrap-anywhere">
          {snapshot.sql}
        </pre>
      )}
    </ContentsDialog>
  );
}
