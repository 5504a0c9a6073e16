import clsx from "clsx";
import { use } from "react";
import type { VersionCard } from "../api/types";
import { checkLooks } from "../chat/Checks";
import { verdict } from "../chat/verdict";
import { count } from "../lib/words";
import { describeUsage } from "../usage/amounts";
import { OpenContext } from "./intent";

type TurnSummary = NonNullable<VersionCard["turn"]>;

const checkWords = { pass: "Checks passed", warn: "Has a warning", fail: "Checks failed", skipped: "Partly checked" };
const endings: Partial<Record<TurnSummary["status"], string>> = {
  cancelled: "Stopped early",
  interrupted: "Interrupted",
  failed: "Did not finish",
};

/** A version's checks, changed files and cost, a line for each that it has. */
export function VersionFacts({ card }: { card: VersionCard }) {
  const open = use(OpenContext);
  const { turn, changes } = card;
  if (!turn && !changes) return null;
  return (
    <div className="min-w-0 flex-1 text-xs text-muted">
      {turn && <Outcome turn={turn} />}
      {changes?.count === 0 && <p>No file changed</p>}
      {changes && changes.count > 0 && (
        <p className="flex gap-1.5" title={changes.first.map(({ path, status }) => `${path} (${status})`).join("\n")}>
          <button
            type="button"
            aria-label={`${count(changes.count, "file")} changed in version ${card.number}`}
            className="-my-1 shrink-0 py-1 underline underline-offset-2 hover:text-ink"
            onClick={() => open({ kind: "diff", card })}
          >
            {count(changes.count, "file")}
          </button>
          <span className="truncate">{changes.first.map(({ path }) => path.split("/").at(-1)).join(", ")}</span>
        </p>
      )}
      {turn && turn.usage.requests > 0 && <p className="truncate">{describeUsage(turn.usage)}</p>}
    </div>
  );
}

function Outcome({ turn: { status: ending, checks } }: { turn: TurnSummary }) {
  const { status, first } = verdict(checks);
  const wasChecked = !endings[ending] && checks.some((check) => check.status !== "skipped");
  const { Icon, colour } = checkLooks[wasChecked ? status : "skipped"];
  return (
    <p className="flex items-center gap-1" title={first}>
      <Icon className={clsx("size-3.5", colour)} />
      <span className="truncate">{wasChecked ? checkWords[status] : (endings[ending] ?? "Not checked")}</span>
    </p>
  );
}
