import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { Check, RotateCw } from "lucide-react";
import { useId, useState } from "react";
import { Badge } from "../../ui/Badge";
import { Button, IconButton } from "../../ui/Button";
import { useWorkspace } from "../../workspace/context";
import { cardQuery } from "../cards";
import { versionTitle } from "../timeline";
import { useMove } from "../useMove";
import { VersionRunFrame } from "./VersionRunFrame";

interface Props {
  number: number;
  className?: string | false;
  onKept(): void;
}

/** The preview of one version, below its name and a button that goes to it. */
export function VersionRunPane({ number, className, onKept }: Props) {
  const { app, timeline } = useWorkspace();
  const { data: card } = useQuery(cardQuery(app.id, number));
  const [attempt, setAttempt] = useState(0);
  const move = useMove();
  const heading = useId();
  const version = timeline.at(number);
  const isHead = number === timeline.head;
  const mustWait = !isHead && Boolean(app.running_turn);
  const restart = () => setAttempt(attempt + 1);

  function keep() {
    if (!isHead) move({ kind: "revert", sha: version.sha });
    onKept();
  }

  return (
    <section
      aria-labelledby={heading}
      className={clsx("flex min-h-0 min-w-0 flex-col overflow-hidden rounded-xl border bg-card", className)}
    >
      <div className="flex items-center gap-1.5 border-b py-1.5 pr-2 pl-3.5">
        <div className="min-w-0 flex-1">
          <div className="flex items-center gap-2">
            <h3 id={heading} className="font-semibold whitespace-nowrap">
              Version {number}
            </h3>
            {isHead && <Badge accent>Current</Badge>}
          </div>
          <p className="min-h-4.5 truncate text-xs text-muted" title={card?.message}>
            {mustWait ? "You can keep it when the agent has finished." : card && versionTitle(card)}
          </p>
        </div>
        <IconButton icon={RotateCw} label={`Start version ${number} afresh`} onClick={restart} />
        <Button small look={isHead ? "outline" : "primary"} icon={Check} disabled={mustWait} onClick={keep}>
          Keep this one
        </Button>
      </div>
      <div className="relative min-h-0 flex-1">
        <VersionRunFrame key={attempt} appId={app.id} version={version} onRestart={restart} />
      </div>
    </section>
  );
}
