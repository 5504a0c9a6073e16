import clsx from "clsx";
import { CircleCheck, CircleDashed, CircleX, type LucideIcon, TriangleAlert } from "lucide-react";
import { lazy } from "react";
import type { Check } from "../api/types";
import { Disclosure } from "../ui/Disclosure";
import { Lazy } from "../ui/Lazy";
import { Message } from "../ui/Message";
import { checkLabel, summarizeChecks } from "./checkSummary";

const FindingEvidence = lazy(() => import("./FindingEvidence"));

export const checkLooks: Record<Check["status"], { Icon: LucideIcon; colour: string; word: string }> = {
  pass: { Icon: CircleCheck, colour: "text-accent", word: "Passed" },
  warn: { Icon: TriangleAlert, colour: "text-warn", word: "Warning" },
  fail: { Icon: CircleX, colour: "text-danger", word: "Failed" },
  skipped: { Icon: CircleDashed, colour: "text-muted", word: "Not checked" },
};

/** One round of checks: a summary line, which opens to show each check's findings. */
export function Checks({ checks }: { checks: Check[] }) {
  const { status, title, first } = summarizeChecks(checks);
  const { Icon, colour } = checkLooks[status];
  return (
    <div className="rounded-xl border bg-card text-xs">
      <Disclosure
        className="px-3 py-2"
        summary={
          <>
            <Icon className={clsx("mt-0.5 size-3.5 self-start", colour)} />
            <span className="min-w-0 flex-1">
              {title}
              {first && (
                <span className="line-clamp-2 text-muted wrap-anywhere">
                  <Message text={first} />
                </span>
              )}
            </span>
          </>
        }
      >
        <ul className="space-y-2 border-t px-3 py-2">
          {checks.map((check) => (
            <CheckRow key={check.name} check={check} />
          ))}
        </ul>
      </Disclosure>
    </div>
  );
}

function CheckRow({ check: { name, status, detail, findings = [], note } }: { check: Check }) {
  const { colour, word } = checkLooks[status];
  return (
    <li className="space-y-1 wrap-anywhere">
      <p className="flex justify-between gap-2 font-medium">
        {checkLabel(name)}
        <span className={colour}>{word}</span>
      </p>
      {findings.length === 0 && detail && (
        <p className="whitespace-pre-wrap text-muted">
          <Message text={detail} />
        </p>
      )}
      {findings.map((finding, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two findings can read the same, and they never reorder
        <div key={index} className="border-l-2 pl-2 text-muted">
          <Message text={finding.summary} />
          {!finding.new && " It was there before this change."}
          {finding.file && <code className="block">{[finding.file, finding.line].filter(Boolean).join(":")}</code>}
          {finding.evidence && (
            <Disclosure className="py-1 font-medium text-ink" summary="Show me">
              <Lazy>
                <FindingEvidence summary={finding.summary} evidence={finding.evidence} />
              </Lazy>
            </Disclosure>
          )}
        </div>
      ))}
      {note && <p className="text-muted">{note}</p>}
    </li>
  );
}
