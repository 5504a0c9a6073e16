import { structuredPatch } from "diff";
import { type ReactNode, useMemo } from "react";
import type { FileDiff } from "../api/types";
import DiffView from "../diff/DiffView";
import { Dialog } from "../ui/Dialog";
import { decodePath } from "./paths";

const DIFF_TIMEOUT_MS = 1_000;

interface Props {
  title: string;
  description: string;
  path: string;
  from: string;
  to: string;
  onClose(): void;
  /** Its buttons. */
  children: ReactNode;
}

/** Unsaved text beside the file in the app. */
export function CompareDialog({ path, from, to, children, ...dialog }: Props) {
  const file = useMemo(() => compare(decodePath(path), from, to), [path, from, to]);
  return (
    <Dialog wide {...dialog}>
      <div className="flex flex-wrap gap-2">{children}</div>
      <DiffView files={[file]} />
    </Dialog>
  );
}

function compare(path: string, from: string, to: string): FileDiff {
  const hunks = structuredPatch(path, path, from, to, "", "", { context: 3, timeout: DIFF_TIMEOUT_MS })?.hunks;
  const lines = hunks?.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
  const count = (sign: string) => lines?.filter((line) => line.startsWith(sign)).length ?? 0;
  const patch = lines?.join("\n");
  return { path, status: "modified", binary: false, additions: count("+"), deletions: count("-"), patch };
}
