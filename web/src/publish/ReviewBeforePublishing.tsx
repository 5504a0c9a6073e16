import { ShieldAlert, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Severity } from "../api/types";
import { FixButton } from "../chat/FixButton";
import { count } from "../lib/format";
import { fixPrompt } from "../preview/fault";
import { Callout } from "../ui/Callout";
import { Disclosure } from "../ui/Disclosure";
import { Message } from "../ui/Message";
import { Spinner } from "../ui/Spinner";
import type { Review } from "./review";

const labels: Record<Severity, string> = { high: "Serious", medium: "Worth a look", low: "If you meant it" };
const ASK = "the review before publishing found the problems below. Keep what is meant to be public working.";

/** One line whatever the result, so that the Publish button below it stays where it is. */
export function ReviewStatus({ review }: { review: Review }) {
  const [icon, text] = summarize(review);
  return (
    <p aria-live="polite" className="flex h-6 items-center gap-2 text-muted">
      {icon}
      <span className="truncate">{text}</span>
    </p>
  );
}

function summarize({ status, problems, isSerious }: Review): [ReactNode, string] {
  const alert = <ShieldAlert className={isSerious ? "text-danger" : "text-warn"} />;
  const [waiting, clean] = [<Spinner key="icon" />, <ShieldCheck key="icon" className="text-accent" />];
  if (status === "pending") return [waiting, "Looking for data that is open to anyone…"];
  if (problems.length > 0) return [alert, `The review found ${count(problems.length, "problem")}. See below.`];
  if (status === "error") return [alert, "The app could not be reviewed."];
  return [clean, "The review found no open data or keys."];
}

/** It warns, and never holds a publish up. */
export function ReviewFindings({ review, onFixing }: { review: Review; onFixing(): void }) {
  const { problems, isSerious, gaps } = review;
  if (problems.length + gaps.length === 0) return null;
  return (
    <section aria-label="Review" className="space-y-2">
      {problems.length > 0 && (
        <Callout tone={isSerious ? "danger" : "warn"}>
          <p className="font-medium">Before you publish</p>
          <ul className="max-h-48 space-y-1 overflow-y-auto">
            {problems.map(({ severity, message }) => (
              <li key={message}>
                <span className="font-medium">{labels[severity]}:</span> {message}
              </li>
            ))}
          </ul>
          <FixButton
            small
            prompt={fixPrompt({ message: ASK, trace: problems.map(({ message }) => message).join("\n") })}
            onSent={onFixing}
          />
        </Callout>
      )}
      {gaps.length > 0 && (
        <Disclosure summary="The review could not look at everything" className="cursor-pointer text-xs text-muted">
          {gaps.map((gap) => (
            <p key={gap} className="pt-1 text-xs text-muted wrap-anywhere">
              <Message text={gap} />
            </p>
          ))}
        </Disclosure>
      )}
    </section>
  );
}
