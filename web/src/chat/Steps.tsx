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
  MousePointerClick,
  Pencil,
  Search,
  SquareTerminal,
  Trash2,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import type { PlanEntry, Progress, Step, StepEdit, Turn } from "../api/types";
import { Disclosure } from "../ui/Disclosure";
import { Output } from "../ui/Output";
import { Spinner } from "../ui/Spinner";
import { type Activity, groupSteps, type StepGroup } from "./stepGroups";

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

const activityIcons: Record<Activity, LucideIcon> = {
  look: Search,
  change: Pencil,
  run: SquareTerminal,
  try: MousePointerClick,
  other: Wrench,
};

/** The agent's tool calls, with a line for each stretch of work. */
export function Steps({ steps, turnStatus }: { steps: Step[]; turnStatus: Turn["status"] }) {
  return (
    <ul className="divide-y overflow-hidden rounded-xl border bg-card text-xs">
      {groupSteps(steps).map((group) => (
        <li key={group.steps[0]?.id}>
          <Group group={group} turnStatus={turnStatus} />
        </li>
      ))}
    </ul>
  );
}

/** Its line shows the latest step, and how that ended. A failure that the agent went on from is one click deeper. */
function Group({ group: { activity, title, steps }, turnStatus }: { group: StepGroup; turnStatus: Turn["status"] }) {
  const last = steps.at(-1);
  if (!last) return null;
  const Icon = activity === "other" ? stepIcons[last.kind] : activityIcons[activity];
  const summary = (
    <StepSummary step={last} turnStatus={turnStatus} Icon={Icon}>
      {title}
      {title !== last.title && <span className="block truncate text-muted">{last.title}</span>}
    </StepSummary>
  );
  if (steps.length === 1) return <StepRow step={last} summary={summary} />;
  return (
    <Disclosure className="px-3 py-2 hover:bg-well/60" summary={summary}>
      <ul className="divide-y border-t pl-4">
        {steps.map((step) => (
          <li key={step.id}>
            <StepRow
              step={step}
              summary={
                <StepSummary step={step} turnStatus={turnStatus} Icon={stepIcons[step.kind]}>
                  {step.title}
                </StepSummary>
              }
            />
          </li>
        ))}
      </ul>
    </Disclosure>
  );
}

interface SummaryProps {
  step: Step;
  turnStatus: Turn["status"];
  Icon: LucideIcon;
  children: ReactNode;
}

/** A step that was still running when its turn ended shows as stopped, not as running or failed. */
function StepSummary({ step: { status, cut_short }, turnStatus, Icon, children }: SummaryProps) {
  const running = turnStatus === "running";
  const unfinished = status === "pending" || status === "running";
  return (
    <>
      {unfinished && running ? <Spinner className="size-3.5 text-accent" /> : <Icon className="size-3.5 text-muted" />}
      <span className="line-clamp-2 min-w-0 flex-1 wrap-anywhere">{children}</span>
      {status === "failed" && !cut_short && <span className="text-danger">Failed</span>}
      {(cut_short || (unfinished && !running)) && (
        <span className="text-muted">{turnStatus === "cancelled" ? "Stopped" : "Not finished"}</span>
      )}
    </>
  );
}

function StepRow({ step: { output, edits }, summary }: { step: Step; summary: ReactNode }) {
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
