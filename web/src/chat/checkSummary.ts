import type { Check } from "../api/types";

const labels: Record<string, string> = {
  types: "The code's types agree",
  build: "The app builds",
  render: "The app opens in a browser",
  imports: "Every new file is in use",
  data: "The app can read its saved data",
  explore: "Its pages and controls work",
  journeys: "Its journeys still work",
};

export function checkLabel(name: string): string {
  return labels[name] ?? name;
}

const titles: Record<Check["status"], string> = {
  fail: "The checks found a problem",
  warn: "The checks have a warning",
  skipped: "Some checks could not run",
  pass: "All checks passed",
};

/** Summarizes a round of checks by its worst one. `first` is that check's first finding. */
export function summarizeChecks(checks: Check[]): { status: Check["status"]; title: string; first?: string } {
  for (const status of ["fail", "warn", "skipped"] as const) {
    const worst = checks.find((check) => check.status === status);
    if (!worst) continue;
    const noneRan = checks.every((check) => check.status === "skipped");
    const first = worst.findings?.[0]?.summary ?? worst.detail;
    return { status, title: noneRan ? "The app was not checked" : titles[status], first };
  }
  return { status: "pass", title: titles.pass };
}
