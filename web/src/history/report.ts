import type { Moved } from "../api/types";
import { count } from "../lib/words";
import type { Toast } from "../ui/toast";

const restoredStores: Record<Moved["data"][number]["store"], string> = {
  env: "The app's settings (.env files) are as they were in this version.",
  database: "The database is as it was in this version.",
  files: "The files that the app stored are as they were in this version.",
  browser: "What the app keeps in this browser is as it was in this version.",
};

/** What the maker should hear about a move, beyond what the preview shows. */
export function reportMove({ saved, data, left_out }: Moved, goTo: (sha: string) => void): Toast[] {
  const reports: Toast[] = [];
  if (saved) {
    reports.push({
      tone: "info",
      title: "Your unsaved changes were set aside",
      details: ["They are kept as a version in History."],
      action: { label: "Bring them back", run: () => goTo(saved) },
    });
  }
  const restored = data.filter((outcome) => outcome.restored).map(({ store }) => restoredStores[store]);
  if (restored.length > 0) reports.push({ tone: "info", title: "Data was restored too", details: restored });
  return [...reports, ...reportLeftOut(left_out)];
}

export function reportLeftOut(files: Moved["left_out"]): Toast[] {
  if (files.length === 0) return [];
  const title = `${count(files.length, "file")} stayed in the app, outside any version`;
  return [{ tone: "warn", title, details: files.map(({ path, reason }) => `${path}: ${reason}`) }];
}
