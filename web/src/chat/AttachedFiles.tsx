import { FileText, TriangleAlert } from "lucide-react";
import type { AttachedFile } from "../api/types";
import { formatBytes } from "../lib/format";
import { Message } from "../ui/Message";
import { useCanEdit, useWorkspace } from "../workspace/context";

/** A prompt's private files, each with a warning if it could not be read. Images are shown elsewhere, as pictures. */
export function AttachedFiles({ files }: { files: AttachedFile[] }) {
  const { app } = useWorkspace();
  const canDownload = useCanEdit();
  const documents = files.filter((file) => !file.is_image);
  if (documents.length === 0) return null;
  return (
    <ul aria-label="Attached files" className="flex max-w-full flex-col items-end gap-1.5">
      {documents.map(({ id, name, bytes, warning }) => (
        <li key={id} className="max-w-full rounded-xl border bg-card px-2.5 py-1.5 text-xs">
          <p className="flex items-center gap-1.5">
            <FileText className="size-3.5 shrink-0 text-muted" />
            <a
              href={canDownload ? `/api/v1/apps/${app.id}/attachments/${id}` : undefined}
              download
              className="truncate font-medium [[href]]:hover:underline"
            >
              {name}
            </a>
            <span className="shrink-0 text-muted">{formatBytes(bytes)}</span>
          </p>
          {warning && (
            <p className="mt-1 flex gap-1.5 text-warn">
              <TriangleAlert className="mt-px size-3.5 shrink-0" />
              <span>
                <Message text={warning} />
              </span>
            </p>
          )}
        </li>
      ))}
    </ul>
  );
}
