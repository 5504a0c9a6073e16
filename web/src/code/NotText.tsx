import clsx from "clsx";
import { FileQuestion } from "lucide-react";
import { useState } from "react";
import { MAX_EDITED_BYTES } from "../api/limits";
import { formatBytes } from "../lib/format";
import { useWorkspace } from "../workspace/context";
import { type File, fileUrl } from "./api";
import { nameOf } from "./paths";

/** A file that the editor does not open. */
export function NotText({ path, file }: { path: string; file: File }) {
  const { id } = useWorkspace().app;
  const download = (
    <a href={fileUrl(id, path)} download={nameOf(path)} className="link">
      Download it ({formatBytes(file.size)})
    </a>
  );
  if (file.kind === "image") {
    return (
      <>
        <Picture key={file.tag} path={path} file={file} className="min-h-0 flex-1" />
        <p className="border-t py-2 text-center text-xs">{download}</p>
      </>
    );
  }
  return (
    <div className="m-auto max-w-xs space-y-2 p-4 text-center text-muted">
      <FileQuestion className="mx-auto size-6" />
      {file.kind === "missing" && <p>This file is not in this version of the app. Its tab follows if it comes back.</p>}
      {file.kind === "binary" && <p>This file is not text, so the editor can't show it.</p>}
      {file.kind === "huge" && (
        <p>The editor opens files of up to {formatBytes(MAX_EDITED_BYTES)}. This one is larger.</p>
      )}
      {file.kind !== "missing" && <p>{download}</p>}
    </div>
  );
}

export function Picture({ path, file, className }: { path: string; file: File; className: string }) {
  const { id } = useWorkspace().app;
  const [broken, setBroken] = useState(false);
  return (
    <div className={clsx("dotted flex items-center justify-center bg-page p-4", className)}>
      {broken ? (
        <p className="text-muted">The browser can't show this image. It may be damaged.</p>
      ) : (
        <img
          src={`${fileUrl(id, path)}?tag=${encodeURIComponent(file.tag ?? "")}`}
          alt={nameOf(path)}
          onError={() => setBroken(true)}
          className="max-h-full max-w-full object-contain"
        />
      )}
    </div>
  );
}
