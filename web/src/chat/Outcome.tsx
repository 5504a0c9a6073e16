import { useMutation } from "@tanstack/react-query";
import { CircleCheck, RotateCw, TriangleAlert } from "lucide-react";
import { useState } from "react";
import type { Check, Turn } from "../api/types";
import { DiffDialog } from "../diff/DiffDialog";
import { leadsToHead } from "../history/timeline";
import { useMove } from "../history/useMove";
import { chooseModel } from "../model/gate";
import { Button } from "../ui/Button";
import { Callout, type Tone } from "../ui/Callout";
import { Fold } from "../ui/Fold";
import { Output } from "../ui/Output";
import { useWorkspace } from "../workspace/context";
import { repeatTurn } from "./turns";

const setbacks: Partial<Record<Turn["status"], Setback>> = {
  rejected: { tone: "warn", title: "This change broke the app, and could not be repaired" },
  cancelled: { tone: "info", title: "You stopped this turn" },
  interrupted: { tone: "warn", title: "The server shut down during this turn" },
  failed: { tone: "danger", title: "This turn failed" },
};

interface Setback {
  tone: Tone;
  title: string;
}

/** How a finished turn ended, and what can be done about it. */
export function Outcome({ turn, repeatable }: { turn: Turn; repeatable: boolean }) {
  const setback = setbacks[turn.status];
  return (
    <>
      {turn.checks.map((check) => (
        <Finding key={check.name} check={check} />
      ))}
      {setback && <SetbackView turn={turn} repeatable={repeatable} {...setback} />}
      {turn.status === "accepted" && turn.sha && <Saved turn={turn} sha={turn.sha} />}
      {turn.status === "unchanged" && (
        <p className="text-xs text-muted">Nothing changed, so there is no new version.</p>
      )}
    </>
  );
}

function Finding({ check: { name, status, detail } }: { check: Check }) {
  if (status !== "warn" && status !== "fail") return null;
  return (
    <Fold
      className="text-xs text-warn"
      summary={
        <>
          <TriangleAlert className="size-3.5" />
          The {name} check {status === "fail" ? "failed" : "has a warning"}
        </>
      }
    >
      <Output text={detail} className="mt-2 max-h-56" />
    </Fold>
  );
}

function Saved({ turn, sha }: { turn: Turn; sha: string }) {
  const version = useWorkspace().timeline.find(sha);
  const [showDiff, setShowDiff] = useState(false);
  return (
    <div className="flex items-center gap-2 text-xs text-muted">
      <CircleCheck className="size-3.5 text-accent" />
      Saved as {version ? `version ${version.number}` : "a version"}
      <button type="button" className="link py-1" onClick={() => setShowDiff(true)}>
        See what changed
      </button>
      {showDiff && (
        <DiffDialog
          title={version ? `Version ${version.number}` : "What changed"}
          description={turn.prompt}
          from={version?.parent ?? turn.base}
          to={sha}
          onClose={() => setShowDiff(false)}
        />
      )}
    </div>
  );
}

function SetbackView({ turn, repeatable, tone, title }: Setback & { turn: Turn; repeatable: boolean }) {
  const { app, timeline } = useWorkspace();
  const move = useMove();
  const repeat = useMutation({ mutationFn: () => repeatTurn(app.id, turn) });
  const { sha, error } = turn;
  const kept = sha && leadsToHead(timeline, sha);
  const running = Boolean(app.running_turn);
  return (
    <Callout tone={tone}>
      <p className="font-medium">{title}</p>
      {error && <p className="max-h-48 overflow-y-auto whitespace-pre-wrap">{error.message}</p>}
      <p className="text-muted">
        {kept ? "You kept its work." : `The app was left as it was${sha ? ", and the work is set aside" : ""}.`}
      </p>
      <div className="flex flex-wrap gap-1.5 py-0.5 empty:hidden">
        {repeatable && !kept && (
          <Button small icon={RotateCw} disabled={running} busy={repeat.isPending} onClick={() => repeat.mutate()}>
            Try again
          </Button>
        )}
        {sha && !kept && (
          <Button small disabled={running} onClick={() => move({ kind: "revert", sha })}>
            Keep it anyway
          </Button>
        )}
        {error?.code === "model_refused" && (
          <Button small onClick={() => chooseModel()}>
            Check the key
          </Button>
        )}
      </div>
    </Callout>
  );
}
