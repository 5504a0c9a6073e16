import { useMutation, useQuery } from "@tanstack/react-query";
import { ArchiveRestore, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, call, forApp } from "../api/client";
import { binQuery } from "../api/queries";
import { refresh } from "../api/refresh";
import type { BinnedApp } from "../api/types";
import { count } from "../lib/format";
import { Button, IconButton } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { Dialog, DialogActions } from "../ui/Dialog";
import { TimeAgo } from "../ui/TimeAgo";

export default function BinDialog({ onClose }: { onClose(): void }) {
  const apps = useQuery(binQuery).data ?? [];
  const [toPurge, setToPurge] = useState<BinnedApp[] | null>(null);
  const restore = useMutation({
    mutationFn: (id: string) => call(api.POST("/api/v1/bin/{id}/restore", forApp(id))),
    onSettled: () => refresh("apps"),
    meta: { quiet: true },
  });
  return (
    <Dialog
      title="Bin"
      description="Apps stay here, with their versions, chat and data, until you empty it."
      onClose={onClose}
    >
      <ErrorCallout>{restore.error?.message}</ErrorCallout>
      {apps.length === 0 && (
        <p className="rounded-xl border border-dashed p-6 text-center text-muted">The bin is empty.</p>
      )}
      <ul className="divide-y empty:hidden">
        {apps.map((app) => (
          <li key={app.id} className="flex items-center gap-1.5 py-2">
            <div className="min-w-0 flex-1">
              <p id={app.id} className="truncate font-medium">
                {app.name}
              </p>
              <p className="text-xs text-muted">
                Deleted <TimeAgo time={app.deleted_at} />
                {app.was_published && ". After a restore, its site stays offline until you make a release live."}
              </p>
            </div>
            <Button
              small
              icon={ArchiveRestore}
              aria-describedby={app.id}
              busy={restore.isPending && restore.variables === app.id}
              onClick={() => restore.mutate(app.id)}
            >
              Restore
            </Button>
            <IconButton
              icon={Trash2}
              label="Delete for good"
              aria-describedby={app.id}
              onClick={() => setToPurge([app])}
            />
          </li>
        ))}
      </ul>
      {apps.length > 0 && (
        <DialogActions>
          <Button onClick={() => setToPurge(apps)}>Empty the bin</Button>
        </DialogActions>
      )}
      {toPurge && <PurgeDialog apps={toPurge} onClose={() => setToPurge(null)} />}
    </Dialog>
  );
}

function PurgeDialog({ apps, onClose }: { apps: BinnedApp[]; onClose(): void }) {
  const published = apps.some((app) => app.was_published) ? ", with the published site and what visitors entered" : "";
  // The apps are deleted by id, so that one that reached the bin after the question was asked is spared.
  async function purge() {
    for (const { id } of apps) await call(api.DELETE("/api/v1/bin/{id}", forApp(id)));
  }
  return (
    <ConfirmDialog
      title={`Delete ${apps.length === 1 ? `“${apps[0]?.name}”` : count(apps.length, "app")} for good?`}
      description={`Every version, the chat and all data go too${published}. This can't be undone.`}
      action="Delete for good"
      onConfirm={() => purge().finally(() => refresh("apps"))}
      onClose={onClose}
    />
  );
}
