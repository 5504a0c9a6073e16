import { useMutation } from "@tanstack/react-query";
import { AppWindow, CircleCheck, Play, RotateCw } from "lucide-react";
import { lazy, use, useState } from "react";
import type { ApiError, Turn } from "../api/types";
import { TurnMenu } from "../attempts/launchers";
import { splitNotes } from "../composer/prompt";
import { DiffDialog } from "../diff/DiffDialog";
import { isShaInHead } from "../history/timeline";
import { chooseModel } from "../model/ensureModel";
import { useIsOwner } from "../people/me";
import { Button } from "../ui/Button";
import { Callout, type Tone } from "../ui/Callout";
import { LazyOverlay } from "../ui/Lazy";
import { Message } from "../ui/Message";
import { TurnUsage } from "../usage/TurnUsage";
import { useCanEdit, useWorkspace } from "../workspace/context";
import { ShowPanelContext } from "../workspace/panel";
import { KeepAnyway } from "./KeepAnyway";
import { continueTurn, repeatTurn } from "./turns";

const UsageDialog = lazy(() => import("../usage/UsageDialog"));

const failures: Partial<Record<Turn["status"], Failure>> = {
  rejected: { tone: "warn", title: "This change broke the app, and could not be repaired" },
  cancelled: { tone: "info", title: "You stopped this turn" },
  interrupted: { tone: "warn", title: "The server shut down during this turn" },
  failed: { tone: "danger", title: "This turn failed" },
};

interface Failure {
  tone: Tone;
  title: string;
}

const strayChanges: Partial<Record<Turn["mode"], Failure>> = {
  ask: { tone: "info", title: "You only asked, but the agent changed files" },
  plan: { tone: "info", title: "You asked for a plan, but the agent changed files" },
};
const limitFailures: Partial<Record<ApiError["code"], Failure>> = {
  over_budget: { tone: "warn", title: "This turn reached a budget" },
  over_quota: { tone: "warn", title: "This turn reached a quota" },
  shutting_down: { tone: "warn", title: "The server was about to shut down" },
};

function failureOf({ status, mode, sha, error }: Turn): Failure | undefined {
  if (error && limitFailures[error.code]) return limitFailures[error.code];
  return failures[status] ?? (sha ? strayChanges[mode] : undefined);
}

/** How a finished turn ended, and what can be done about it. */
export function TurnOutcome({ turn, latest }: { turn: Turn; latest: boolean }) {
  const { status, sha, mode, usage } = turn;
  const failure = failureOf(turn);
  return (
    <>
      {failure && <FailureCallout turn={turn} repeatable={latest && failure !== strayChanges[mode]} {...failure} />}
      <div className="flex flex-wrap items-center gap-x-2 text-xs text-muted has-[>:only-child:empty]:hidden">
        {status === "accepted" && sha && <Saved turn={turn} sha={sha} />}
        {status === "unchanged" && mode === "build" && <span>Nothing changed, so there is no new version.</span>}
        <div className="ml-auto flex items-center gap-x-2 empty:hidden">
          <TurnUsage usage={usage} />
          <TurnMenu turn={turn} />
        </div>
      </div>
      {status === "accepted" && latest && <OpenPreview />}
    </>
  );
}

/** On a narrow screen the app is behind another tab. */
function OpenPreview() {
  const showPanel = use(ShowPanelContext);
  return (
    <Button icon={AppWindow} className="w-full lg:hidden" onClick={() => showPanel("Preview")}>
      Open the app
    </Button>
  );
}

function Saved({ turn, sha }: { turn: Turn; sha: string }) {
  const version = useWorkspace().timeline.find(sha);
  const [showDiff, setShowDiff] = useState(false);
  return (
    <div className="flex items-center gap-2">
      <CircleCheck className="size-3.5 text-accent" />
      Saved as {version ? `version ${version.number}` : "a version"}
      <button type="button" className="link py-1" onClick={() => setShowDiff(true)}>
        See what changed
      </button>
      {showDiff && (
        <DiffDialog
          title={version ? `Version ${version.number}` : "What changed"}
          description={splitNotes(turn.prompt).words}
          from={version?.parent ?? turn.base}
          to={sha}
          onClose={() => setShowDiff(false)}
        />
      )}
    </div>
  );
}

function FailureCallout({ turn, repeatable, tone, title }: Failure & { turn: Turn; repeatable: boolean }) {
  const { app, timeline } = useWorkspace();
  const canEdit = useCanEdit();
  const isOwner = useIsOwner();
  const repeat = useMutation({ mutationFn: () => repeatTurn(app.id, turn) });
  const continuing = useMutation({ mutationFn: () => continueTurn(app.id, turn.id) });
  const [showUsage, setShowUsage] = useState(false);
  const { sha, error } = turn;
  const kept = sha && isShaInHead(timeline, sha);
  const running = Boolean(app.running_turn);
  const endedEarly = ["failed", "cancelled", "interrupted"].includes(turn.status) && !turn.recording;
  // An interrupted turn's work gets its version only when the app next wakes.
  const hasWork = sha ? turn.base === app.head : repeatable && turn.status === "interrupted";
  return (
    <Callout tone={tone}>
      <p className="font-medium">{!canEdit && turn.status === "cancelled" ? "This turn was stopped" : title}</p>
      {error && (
        <p className="max-h-48 overflow-y-auto whitespace-pre-wrap">
          <Message text={error.message} />
        </p>
      )}
      <p className="text-muted">
        {kept
          ? canEdit
            ? "You kept its work."
            : "Its work was kept."
          : `The app was left as it was${sha ? ", and the work was set aside" : ""}.`}
      </p>
      {canEdit && (
        <div className="flex flex-wrap gap-1.5 py-0.5 empty:hidden">
          {endedEarly && hasWork && (
            <Button
              small
              look="primary"
              icon={Play}
              disabled={running}
              busy={continuing.isPending}
              onClick={() => continuing.mutate()}
            >
              Continue
            </Button>
          )}
          {repeatable && !kept && (
            <Button small icon={RotateCw} disabled={running} busy={repeat.isPending} onClick={() => repeat.mutate()}>
              Try again
            </Button>
          )}
          {sha && !kept && <KeepAnyway sha={sha} />}
          {error?.code === "model_refused" && isOwner && (
            <Button small onClick={() => chooseModel()}>
              Check the model
            </Button>
          )}
          {error?.code === "over_budget" && (
            <Button small onClick={() => setShowUsage(true)}>
              See the budgets
            </Button>
          )}
        </div>
      )}
      <LazyOverlay>{showUsage && <UsageDialog onClose={() => setShowUsage(false)} />}</LazyOverlay>
    </Callout>
  );
}
