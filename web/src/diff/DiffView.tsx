import clsx from "clsx";
import { useState } from "react";
import type { FileDiff } from "../api/types";
import { count } from "../lib/format";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Disclosure } from "../ui/Disclosure";
import { type PatchLine, parsePatch } from "./patch";

const FILES_AT_ONCE = 200;
const OPEN_FILES = 10;
const OPEN_LINES = 300;

const lineLooks: Record<PatchLine["kind"], { sign?: string; className?: string }> = {
  hunk: { className: "bg-page text-muted" },
  note: { className: "text-muted italic" },
  context: {},
  added: { sign: "+", className: "bg-accent-soft" },
  removed: { sign: "−", className: "bg-danger-soft" },
};

const modes: Record<string, string> = {
  100644: "an ordinary file",
  100755: "an executable file",
  120000: "a link",
  40000: "an empty folder",
};

export default function DiffView({ files }: { files: FileDiff[] }) {
  const [shown, setShown] = useState(FILES_AT_ONCE);
  if (files.length === 0) return <p className="text-muted">No file changed.</p>;
  return (
    <div className="space-y-2">
      {files.slice(0, shown).map((file, index) => (
        <div key={`${file.status} ${file.path}`} className="overflow-hidden rounded-xl border">
          <Disclosure
            startOpen={index < OPEN_FILES && file.additions + file.deletions <= OPEN_LINES}
            className="px-3 py-2 text-xs"
            summary={<FileSummary file={file} />}
          >
            <FileChanges file={file} />
          </Disclosure>
        </div>
      ))}
      {files.length > shown && (
        <Button onClick={() => setShown(shown + FILES_AT_ONCE)}>
          Show more ({count(files.length - shown, "file")} left)
        </Button>
      )}
    </div>
  );
}

function FileSummary({ file }: { file: FileDiff }) {
  return (
    <>
      <code className="min-w-0 flex-1 font-medium wrap-anywhere">
        {file.old_path && `${file.old_path} → `}
        {file.path}
      </code>
      {file.status !== "modified" && <Badge>{file.status}</Badge>}
      {file.additions > 0 && <span className="text-accent">+{file.additions}</span>}
      {file.deletions > 0 && <span className="text-danger">−{file.deletions}</span>}
    </>
  );
}

function FileChanges({ file }: { file: FileDiff }) {
  const lines = parsePatch(file.patch ?? "");
  const note = describe(file, lines.length > 0);
  return (
    <div className="border-t text-xs">
      {note && <p className="px-3 py-2 text-muted">{note}</p>}
      {lines.map(({ kind, text, number }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a patch never changes
        <div key={index} className={clsx("flex font-mono", lineLooks[kind].className)}>
          <span className="w-11 shrink-0 text-right text-muted select-none">{number}</span>
          <span className="w-6 shrink-0 text-center select-none">{lineLooks[kind].sign}</span>
          <span className="min-w-0 pr-3 whitespace-pre-wrap wrap-anywhere">{text}</span>
        </div>
      ))}
    </div>
  );
}

/** A note for changes that lines can't show, such as a new file mode or a binary file. */
function describe({ old_mode, new_mode, binary, patch }: FileDiff, hasLines: boolean): string | null {
  if (old_mode && new_mode && old_mode !== new_mode) return `It was ${modes[old_mode]}, and is now ${modes[new_mode]}.`;
  if (hasLines) return null;
  if ((new_mode ?? old_mode) === "40000") return "An empty folder.";
  if (binary) return "This file is not text, so there are no lines to show.";
  return typeof patch === "string" ? "No lines changed." : "This change is too large to show.";
}
