import type { Moved } from "../api/types";
import { count } from "../lib/words";
import type { Toast } from "../ui/toast";

/** What the maker should hear about a move, beyond what the preview shows. */
export function reportMove({ saved, effects, left_out }: Moved, goTo: (sha: string) => void): Toast[] {
  const reports: Toast[] = [];
  if (saved) {
    reports.push({
      tone: "info",
      title: "Your unsaved changes were set aside",
      details: ["They are kept as a version in History."],
      action: { label: "Bring them back", run: () => goTo(saved) },
    });
  }
  reports.push(...effects.map(({ summary }): Toast => ({ tone: "info", title: summary })));
  return [...reports, ...reportLeftOut(left_out)];
}

export function reportLeftOut(files: Moved["left_out"]): Toast[] {
  if (files.length === 0) return [];
  const title = `${count(files.length, "file")} stayed in the app, outside any version`;
  return [{ tone: "warn", title, details: files.map(({ path, reason }) => `${path}: ${reason}`) }];
}
