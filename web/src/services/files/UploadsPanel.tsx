import { useInfiniteQuery } from "@tanstack/react-query";
import { File, Paperclip, Trash2 } from "lucide-react";
import { use, useState } from "react";
import { api, call } from "../../api/client";
import type { components } from "../../api/schema.gen";
import { count, formatBytes } from "../../lib/format";
import { Badge } from "../../ui/Badge";
import { Button, IconButton } from "../../ui/Button";
import { ConfirmDialog } from "../../ui/ConfirmDialog";
import { Empty } from "../../ui/Empty";
import { Pending } from "../../ui/Pending";
import { TimeAgo } from "../../ui/TimeAgo";
import { useWorkspace } from "../../workspace/context";
import { PanelShownContext } from "../../workspace/panel";

type Upload = components["schemas"]["AppUpload"];

export function UploadsPanel() {
  const { id } = useWorkspace().app;
  const [doomed, setDoomed] = useState<Upload>();
  const list = useInfiniteQuery({
    queryKey: ["/api/v1/apps/{id}/uploads", { path: { id } }],
    queryFn: ({ pageParam: offset }) =>
      call(api.GET("/api/v1/apps/{id}/uploads", { params: { path: { id }, query: { offset } } })),
    initialPageParam: 0,
    getNextPageParam: ({ uploads, total }, _, offset) =>
      offset + uploads.length < total ? offset + uploads.length : null,
    // Reading it wakes the app, so it is read only as it comes into view.
    enabled: use(PanelShownContext),
    staleTime: 0,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
  const first = list.data?.pages[0];
  if (!first) return <Pending error={list.error} />;
  if (first.total === 0) {
    return (
      <Empty icon={Paperclip} title="No uploads yet">
        Each file that somebody sends to the app appears here.
      </Empty>
    );
  }
  const remove = (upload: string) =>
    call(api.DELETE("/api/v1/apps/{id}/uploads/{upload}", { params: { path: { id, upload } } }));
  return (
    <div className="mx-auto max-w-2xl space-y-4">
      <p className="text-muted">
        {count(first.total, "file")}, {formatBytes(first.total_bytes)}
      </p>
      <ul aria-label="Uploads" className="divide-y rounded-xl border">
        {list.data?.pages
          .flatMap(({ uploads }) => uploads)
          .map((upload) => (
            <Row key={upload.id} upload={upload} onDelete={() => setDoomed(upload)} />
          ))}
      </ul>
      {list.hasNextPage && (
        <Button className="w-full" busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
          Show earlier uploads
        </Button>
      )}
      {doomed && (
        <ConfirmDialog
          title="Delete this upload?"
          description={`Wherever the app shows “${doomed.name}”, it will be missing.`}
          action="Delete"
          onConfirm={() => remove(doomed.id).then(() => list.refetch())}
          onClose={() => setDoomed(undefined)}
        />
      )}
    </div>
  );
}

function Row({ upload, onDelete }: { upload: Upload; onDelete(): void }) {
  const url = `/api/v1/apps/${useWorkspace().app.id}/uploads/${encodeURIComponent(upload.id)}`;
  return (
    <li className="flex items-center gap-3 py-2 pr-2 pl-3">
      <span className="grid size-10 shrink-0 place-items-center overflow-hidden rounded-lg bg-well text-muted">
        {upload.media_type.startsWith("image/") ? (
          <img alt="" loading="lazy" src={url} className="size-10 object-cover" />
        ) : (
          <File />
        )}
      </span>
      <div className="min-w-0 flex-1">
        <a href={url} download className="block truncate font-medium hover:underline">
          {upload.name}
        </a>
        <p className="text-xs text-muted">
          {formatBytes(upload.size)} · <TimeAgo time={upload.created_at} />
        </p>
      </div>
      <Badge>{upload.is_public ? "Public" : "Private"}</Badge>
      <IconButton icon={Trash2} label="Delete the upload" onClick={onDelete} />
    </li>
  );
}
