import { Hammer, Moon, RotateCw, ScrollText, ShieldOff } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { AppMenu } from "../apps/AppMenu";
import { UndoRedo } from "../history/UndoRedo";
import { LogsDialog } from "../preview/LogsDialog";
import { useSandboxAction } from "../preview/sandbox";
import { Badge } from "../ui/Badge";
import { LogoMark } from "../ui/Logo";
import { MenuItem, MenuSeparator } from "../ui/Menu";
import { toast } from "../ui/toast";
import { useWorkspace } from "./context";

export function Header() {
  const { app } = useWorkspace();
  const sandbox = useSandboxAction();
  const [showLogs, setShowLogs] = useState(false);
  const busy = Boolean(app.running_turn) || sandbox.isPending;

  function rotateAddress() {
    sandbox.mutate("rotate-preview", {
      onSuccess: () => toast({ tone: "info", title: "The app has a new address. The old one no longer works." }),
    });
  }

  return (
    <header className="flex h-14 shrink-0 items-center gap-2 px-3 max-lg:border-b lg:grid lg:grid-cols-[1fr_auto_1fr] lg:px-4">
      <div className="flex min-w-0 flex-1 items-center gap-2.5">
        <Link href="/" aria-label="Your apps" title="Your apps" className="shrink-0 rounded-lg">
          <LogoMark />
        </Link>
        <h1 className="truncate font-semibold">{app.name}</h1>
        {app.tour && (
          <span className="flex shrink-0 max-sm:hidden">
            <Badge>Model-written recording</Badge>
          </span>
        )}
      </div>
      <UndoRedo />
      <div className="justify-self-end">
        <AppMenu app={app}>
          <MenuSeparator />
          <MenuItem icon={ScrollText} onSelect={() => setShowLogs(true)}>
            Show the server log
          </MenuItem>
          <MenuItem icon={RotateCw} disabled={busy} onSelect={() => sandbox.mutate("restart")}>
            Restart the app
          </MenuItem>
          <MenuItem icon={Moon} disabled={busy || app.state === "stopped"} onSelect={() => sandbox.mutate("stop")}>
            Put it to sleep
          </MenuItem>
          <MenuItem icon={Hammer} disabled={busy} onSelect={() => sandbox.mutate("rebuild")}>
            Rebuild its sandbox
          </MenuItem>
          <MenuItem icon={ShieldOff} disabled={busy} onSelect={rotateAddress}>
            Give it a new address
          </MenuItem>
        </AppMenu>
      </div>
      {showLogs && <LogsDialog onClose={() => setShowLogs(false)} />}
    </header>
  );
}
