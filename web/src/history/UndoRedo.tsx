import clsx from "clsx";
import { Redo2, Undo2 } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import { Button } from "../ui/Button";
import { useWorkspace } from "../workspace/context";
import { isMeantForSomethingElse, shortcutMove } from "./shortcut";
import { useMove } from "./useMove";

export function UndoRedo() {
  const { app, timeline } = useWorkspace();
  const move = useMove();
  const idle = !app.running_turn;
  const allowed = { undo: idle && timeline.canUndo, redo: idle && timeline.canRedo };
  const tourIsOver = app.tour && app.tour.played === app.tour.total;

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const kind = shortcutMove(event);
    if (!kind || isMeantForSomethingElse(event)) return;
    event.preventDefault();
    // Keys can be quicker than the timeline, so it is the server that says when there is nowhere to go.
    if (idle && !event.repeat) move({ kind });
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  const modifier = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl+";
  const hint = (text: string) => (idle ? text : "Available when the agent has finished");
  return (
    <div className="flex gap-1.5">
      <Button
        icon={Undo2}
        disabled={!allowed.undo}
        title={hint(`Back one version (${modifier}Z)`)}
        aria-keyshortcuts="Control+Z Meta+Z"
        className={clsx(tourIsOver && allowed.undo && "border-accent text-accent ring-3 ring-accent/25")}
        onClick={() => move({ kind: "undo" })}
      >
        Undo
      </Button>
      <Button
        icon={Redo2}
        disabled={!allowed.redo}
        title={hint(`Forward one version (Shift+${modifier}Z)`)}
        aria-keyshortcuts="Control+Shift+Z Meta+Shift+Z"
        onClick={() => move({ kind: "redo" })}
      >
        Redo
      </Button>
    </div>
  );
}
