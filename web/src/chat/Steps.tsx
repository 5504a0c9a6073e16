import clsx from "clsx";
import {
  Brain,
  Circle,
  CircleCheck,
  CircleX,
  FileInput,
  FileText,
  Globe,
  type LucideIcon,
  Pencil,
  Search,
  SquareTerminal,
  Trash2,
  Wrench,
} from "lucide-react";
import type { PlanEntry, Progress, Step, StepEdit, Turn } from "../api/types";
import { Disclosure } from "../ui/Disclosure";
import { Output } from "../ui/Output";
import { Spinner } from "../ui/Spinner";

const stepIcons: Record<Step["kind"], LucideIcon> = {
  read: FileText,
  edit: Pencil,
  delete: Trash2,
  move: FileInput,
  search: Search,
  execute: SquareTerminal,
  think: Brain,
  fetch: Globe,
  other: Wrench,
};

/** A list of tool calls. One that was still running when its turn ended shows as stopped, not as running or failed. */
export function Steps({ steps, turnStatus }: { steps: Step[]; turnStatus: Turn["status"] }) {
  return (
    <ul className="divide-y overflow-hidden rounded-xl border bg-card text-xs">
      {steps.map((step) => (
        <li key={step.id}>
          <StepRow step={step} turnStatus={turnStatus} />
        </li>
      ))}
    </ul>
  );
}

function StepRow({ step, turnStatus }: { step: Step; turnStatus: Turn["status"] }) {
  const { kind, title, status, cut_short, output, edits } = step;
  const running = turnStatus === "running";
  const Icon = stepIcons[kind];
  const unfinished = status === "pending" || status === "running";
  const summary = (
    <>
      {unfinished && running ? <Spinner className="size-3.5 text-accent" /> : <Icon className="size-3.5 text-muted" />}
      <span className="line-clamp-2 min-w-0 flex-1 wrap-anywhere">{title}</span>
      {status === "failed" && !cut_short && <span className="text-danger">Failed</span>}
      {(cut_short || (unfinished && !running)) && (
        <span className="text-muted">{turnStatus === "cancelled" ? "Stopped" : "Not finished"}</span>
      )}
    </>
  );
  if (!output && edits.length === 0) return <div className="flex items-center gap-2 px-3 py-2">{summary}</div>;
  return (
    <Disclosure className="px-3 py-2 hover:bg-well/60" summary={summary}>
      <div className="space-y-2 px-2 pb-2">
        {edits.map((edit, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a step can edit one path twice, and its edits never reorder
          <Edit key={index} edit={edit} />
        ))}
        {output && <Output text={output} className="max-h-56" />}
      </div>
    </Disclosure>
  );
}

function Edit({ edit }: { edit: StepEdit }) {
  return (
    <div className="max-h-64 overflow-y-auto rounded-lg border font-mono whitespace-pre-wrap wrap-anywhere *:block *:px-3 *:py-1.5 *:no-underline">
      <p className="text-muted">{edit.path}</p>
      {edit.old && <del className="bg-danger-soft">{edit.old}</del>}
      {edit.new && <ins className="bg-accent-soft">{edit.new}</ins>}
    </div>
  );
}

export function Plan({ entries, running }: { entries: PlanEntry[]; running: boolean }) {
  const done = entries.filter(({ status }) => status === "done").length;
  return (
    <div className="rounded-xl border bg-card text-xs">
      <Disclosure
        startOpen={running}
        className="px-3 py-2"
        summary={
          <>
            <span className="flex-1 font-semibold">Plan</span>
            <span className="text-muted">
              {done} of {entries.length} done
            </span>
          </>
        }
      >
        <ol className="space-y-1.5 px-3 pb-3">
          {entries.map(({ text, status }, index) => (
            <li
              // biome-ignore lint/suspicious/noArrayIndexKey: a plan is replaced whole, and its entries have no ids
              key={index}
              className={clsx("flex gap-2 wrap-anywhere *:mt-0.5 *:size-3.5", status === "done" && "text-muted")}
            >
              <ProgressIcon status={status === "running" && !running ? "pending" : status} />
              {text}
            </li>
          ))}
        </ol>
      </Disclosure>
    </div>
  );
}

function ProgressIcon({ status }: { status: Progress }) {
  switch (status) {
    case "pending":
      return <Circle className="text-muted" />;
    case "running":
      return <Spinner className="text-accent" />;
    case "done":
      return <CircleCheck role="img" aria-label="Done" className="text-accent" />;
    case "failed":
      return <CircleX role="img" aria-label="Failed" className="text-danger" />;
  }
}
