import { CircleAlert, Moon, RotateCw } from "lucide-react";
import type { PreviewStatus } from "../api/types";
import { FixButton } from "../chat/FixButton";
import { useIsMoveSlow } from "../history/useMove";
import { MAX_TRACE_CHARS } from "../injected/messages";
import { plainText } from "../lib/terminal";
import { TemplateProgress } from "../shell/TemplateProgress";
import { Button } from "../ui/Button";
import { LogoMark } from "../ui/Logo";
import { Message } from "../ui/Message";
import { Output } from "../ui/Output";
import { Loading } from "../ui/Spinner";
import { useCanEdit, useWorkspace } from "../workspace/context";
import { Cover } from "./Cover";
import { fixPrompt } from "./fault";
import { useSandboxAction, useWake } from "./sandbox";

const waits: Partial<Record<PreviewStatus["status"], string>> = {
  starting: "Starting the app…",
  installing: "Installing the app's packages…",
};

/** What the app is doing, in a few words below it. */
export function StatusLine() {
  return (
    <div className="flex min-w-0 flex-1 items-center gap-2 text-xs text-muted">
      <Status />
    </div>
  );
}

function Status() {
  const { app, timeline } = useWorkspace();
  const moving = useIsMoveSlow();
  const wake = useWake();
  const { status } = app.preview;
  const wait = waits[status] ?? (moving ? "Changing version…" : app.running_turn && "Changes appear as they are made…");
  const head = timeline.find(app.head);

  if (status === "failed") return "Not running";
  if (wait) return <Loading className="min-w-0 *:truncate">{wait}</Loading>;
  if (status === "asleep") {
    return (
      <>
        <Moon className="size-3.5" />
        <span className="truncate">Asleep until you use it</span>
        <button type="button" className="link py-1" onClick={wake}>
          Wake
        </button>
      </>
    );
  }
  return (
    <>
      <span className="size-2 shrink-0 rounded-full bg-accent" />
      <span className="truncate">Live{head && ` · Version ${head.number}`}</span>
    </>
  );
}

export function LoadingCover() {
  const { status } = useWorkspace().app.preview;
  return (
    <Cover>
      <LogoMark className="size-12 animate-pulse" />
      <p className="text-base font-medium">{waits[status] ?? "Opening the app…"}</p>
      <TemplateProgress />
    </Cover>
  );
}

export function FailedCover({ message, log }: { message: string; log: string }) {
  const sandbox = useSandboxAction();
  const canEdit = useCanEdit();
  return (
    <Cover>
      <CircleAlert className="size-8 text-danger" />
      <div role="alert" className="space-y-1 wrap-anywhere">
        <h2 className="text-lg font-semibold tracking-tight">The app is not running</h2>
        <p>
          <Message text={message} />
        </p>
      </div>
      {log && <Output tail text={log} className="max-h-64 w-full border" />}
      <p className="text-muted">
        {canEdit ? "Let the agent fix it, restart it, or undo the last change." : "Tell its maker, who can fix it."}
      </p>
      {canEdit && (
        <div className="flex gap-2">
          <FixButton label="Fix this" prompt={fixPrompt({ message, trace: plainText(log).slice(-MAX_TRACE_CHARS) })} />
          <Button icon={RotateCw} busy={sandbox.isPending} onClick={() => sandbox.mutate("restart")}>
            Restart
          </Button>
        </div>
      )}
    </Cover>
  );
}
