import { Eye, Hammer, LogIn, Moon, RotateCw, Settings, ShieldOff } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { AppMenu } from "../apps/AppMenu";
import { UndoRedo } from "../history/UndoRedo";
import { InsightsButton, InsightsMenuItem } from "../insights/launchers";
import { useMe } from "../people/me";
import { NewAddressDialog } from "../preview/NewAddressDialog";
import { useRebuild } from "../preview/rebuild";
import { useSandboxAction } from "../preview/sandbox";
import { PublishButton } from "../publish/PublishButton";
import { ShareButton } from "../sharing/ShareButton";
import { ThemeMenu } from "../shell/ThemeMenu";
import { useCodeMenu } from "../transfer/launchers";
import { Badge } from "../ui/Badge";
import { LogoMark } from "../ui/Logo";
import { MenuItem, MenuSeparator } from "../ui/Menu";
import { useCanEdit, useWorkspace } from "./context";

/** The top bar of an app's page. `children` go in the middle, beside Undo and Redo. */
export function Header({ children }: { children: ReactNode }) {
  const { app, access } = useWorkspace();
  const canEdit = useCanEdit();
  const isAnonymous = useMe().role === "guest";
  const sandbox = useSandboxAction();
  const rebuild = useRebuild();
  const code = useCodeMenu();
  const [isAskingAddress, setAskingAddress] = useState(false);

  return (
    <header className="workspace-columns flex h-14 shrink-0 items-center max-lg:gap-2 max-lg:border-b max-lg:px-3 lg:grid">
      <div className="flex min-w-0 flex-1 items-center gap-2.5 lg:px-4">
        <Link href="/" aria-label="Your apps" title="Your apps" className="shrink-0 rounded-lg">
          <LogoMark />
        </Link>
        <h1 className="truncate font-semibold">{app.name}</h1>
        {app.tour && (
          <span className="flex shrink-0 max-sm:hidden">
            <Badge>Model-written recording</Badge>
          </span>
        )}
        {canEdit && <InsightsButton />}
      </div>
      <div className="flex items-center justify-between gap-2">
        {children}
        {canEdit ? (
          <UndoRedo />
        ) : (
          <Badge accent>
            <Eye />
            View only
          </Badge>
        )}
      </div>
      <div className="flex items-center justify-end gap-1 lg:pr-4">
        {canEdit && (
          <>
            <ShareButton />
            <PublishButton />
          </>
        )}
        <ThemeMenu className="max-sm:hidden" />
        <AppMenu app={app} access={access}>
          {canEdit && <InsightsMenuItem />}
          {code.items}
          {canEdit && <SandboxItems sandbox={sandbox} rebuild={rebuild} onNewAddress={() => setAskingAddress(true)} />}
          <MenuSeparator />
          {isAnonymous && (
            <MenuItem icon={LogIn} onSelect={() => navigate("/sign-in")}>
              Sign in to keep your apps
            </MenuItem>
          )}
          <MenuItem icon={Settings} onSelect={() => navigate("/settings")}>
            Settings
          </MenuItem>
        </AppMenu>
        {code.dialog}
        {rebuild.dialog}
        {isAskingAddress && <NewAddressDialog onClose={() => setAskingAddress(false)} />}
      </div>
    </header>
  );
}

/** Menu items unmount when the menu closes, so the header owns the mutations and dialogs that they start. */
function SandboxItems({
  sandbox,
  rebuild,
  onNewAddress,
}: {
  sandbox: ReturnType<typeof useSandboxAction>;
  rebuild: ReturnType<typeof useRebuild>;
  onNewAddress(): void;
}) {
  const { app } = useWorkspace();
  const busy = Boolean(app.running_turn) || sandbox.isPending || rebuild.isPending;

  return (
    <>
      <MenuSeparator />
      <MenuItem icon={RotateCw} disabled={busy} onSelect={() => sandbox.mutate("restart")}>
        Restart the app
      </MenuItem>
      <MenuItem icon={Moon} disabled={busy || app.state === "stopped"} onSelect={() => sandbox.mutate("stop")}>
        Put it to sleep
      </MenuItem>
      <MenuItem icon={Hammer} disabled={busy} onSelect={rebuild.start}>
        Rebuild its sandbox
      </MenuItem>
      <MenuItem icon={ShieldOff} disabled={busy} onSelect={onNewAddress}>
        Give it a new address
      </MenuItem>
    </>
  );
}
