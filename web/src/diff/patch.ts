export interface PatchLine {
  kind: "hunk" | "context" | "added" | "removed" | "note";
  text: string;
  /** The line's number in the new file, or in the old one if it was removed. */
  number?: number;
}

const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

/** Reads unified hunks. Whatever comes before the first hunk is a file header, and is dropped. */
export function parsePatch(patch: string): PatchLine[] {
  const lines: PatchLine[] = [];
  let [before, after] = [0, 0];
  for (const line of patch.split(/\r?\n/)) {
    const header = HUNK_HEADER.exec(line);
    const text = line.slice(1);
    if (header) {
      [before, after] = [Number(header[1]), Number(header[2])];
      lines.push({ kind: "hunk", text: line });
    } else if (lines.length > 0) {
      if (line.startsWith("+")) lines.push({ kind: "added", text, number: after++ });
      else if (line.startsWith("-")) lines.push({ kind: "removed", text, number: before++ });
      else if (line.startsWith("\\")) lines.push({ kind: "note", text: text.trim() });
      else if (line.startsWith(" ")) {
        lines.push({ kind: "context", text, number: after++ });
        before++;
      }
    }
  }
  return lines;
}
