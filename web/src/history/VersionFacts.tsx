import clsx from "clsx";
import { use } from "react";
import type { VersionCard } from "../api/types";
import { checkLooks } from "../chat/Checks";
import { summarizeChecks } from "../chat/checkSummary";
import { count } from "../lib/format";
import { dollars, tokens, totalTokens } from "../usage/amounts";
import { OpenVersionContext } from "./intent";

type TurnSummary = NonNullable<VersionCard["turn"]>;

const checkWords = { pass: "Checks passed", warn: "Has a warning", fail: "Checks failed", skipped: "Partly checked" };
const endings: Partial<Record<TurnSummary["status"], string>> = {
  cancelled: "Stopped early",
  interrupted: "Interrupted",
  failed: "Did not finish",
};

/** How the turn that made a version ended, and what it cost. */
export function TurnFacts({ turn: { status: ending, checks, usage } }: { turn: TurnSummary }) {
  const { status, first } = summarizeChecks(checks);
  const wasChecked = !endings[ending] && checks.some((check) => check.status !== "skipped");
  const { Icon, colour } = checkLooks[wasChecked ? status : "skipped"];
  return (
    <div className="flex min-w-0 flex-1 flex-wrap gap-x-2 text-xs text-muted">
      <p className="flex w-full items-center gap-1" title={first}>
        <Icon className={clsx("size-3.5", colour)} />
        <span>{wasChecked ? checkWords[status] : (endings[ending] ?? "Not checked")}</span>
      </p>
      {usage.requests > 0 && <p>{tokens(totalTokens(usage))}</p>}
      {typeof usage.cost === "number" && <p>{dollars(usage.cost)}</p>}
    </div>
  );
}

export function ChangedFiles({ card }: { card: VersionCard }) {
  const open = use(OpenVersionContext);
  const { changes, number } = card;
  if (!changes) return null;
  if (changes.count === 0) return <p className="text-xs text-muted">No file changed</p>;
  const files = count(changes.count, "file");
  return (
    <p
      className="flex gap-1.5 text-xs text-muted"
      title={changes.first.map(({ path, status }) => `${path} (${status})`).join("\n")}
    >
      <button
        type="button"
        aria-label={`${files} changed in version ${number}`}
        className="-my-1 shrink-0 py-1 underline underline-offset-2 hover:text-ink"
        onClick={() => open({ kind: "diff", number })}
      >
        {files}
      </button>
      <span className="truncate">{changes.first.map(({ path }) => path.split("/").at(-1)).join(", ")}</span>
    </p>
  );
}
