import clsx from "clsx";
import { History, MessageSquare } from "lucide-react";
import { Tabs } from "radix-ui";
import { lazy, type ReactNode, useState } from "react";
import { ChatPanel } from "../chat/ChatPanel";
import { SiteHealth } from "../insights/SiteHealth";
import { watchMedia } from "../lib/media";
import { useStore } from "../lib/store";
import { setUrlParameters, useUrlParameter } from "../lib/urlParameters";
import { Lazy } from "../ui/Lazy";
import { useCanEdit } from "./context";
import { Header } from "./Header";
import { type PanelName, PanelShownContext, ShowPanelContext } from "./panel";
import { type StageTab, stageTabs } from "./tabs";

const HistoryPanel = lazy(() => import("../history/HistoryPanel"));

/** Tailwind's `lg`. */
const wideScreen = watchMedia("(min-width: 64rem)");

const isOnStage = (name: string) => stageTabs.some((tab) => tab.name === name);

function show(name: string) {
  // A wide screen always shows the chat and the history.
  if (isOnStage(name) || !wideScreen.get()) setUrlParameters({ tab: name.toLowerCase() });
}

/**
 * Chat, stage and history side by side on a wide screen, one at a time on a narrow one.
 * A panel that has been opened stays mounted, so the preview and the others keep their state.
 */
export function Workspace() {
  const wide = useStore(wideScreen);
  const canEdit = useCanEdit();
  const tabs = canEdit ? stageTabs : stageTabs.slice(0, 1);
  const asked = useUrlParameter("tab");
  // The one panel that a narrow screen shows.
  const front = [...tabs.map(({ name }) => name), "History"].find((name) => name.toLowerCase() === asked) ?? "Chat";
  const selected = wide && !isOnStage(front) ? stageTabs[0].name : front;
  const [opened, setOpened] = useState<string[]>([stageTabs[0].name]);
  if (!opened.includes(selected)) setOpened([...opened, selected]);
  return (
    <ShowPanelContext value={show}>
      <Tabs.Root value={selected} onValueChange={show} className="flex min-h-0 flex-1 flex-col">
        <Header>{wide && <StageSwitch tabs={tabs} />}</Header>
        {canEdit && <SiteHealth />}
        <main className="workspace-columns grid min-h-0 flex-1 grid-rows-1 max-lg:grid-cols-1">
          <Pane name="Chat" shown={wide || front === "Chat"}>
            <ChatPanel />
          </Pane>
          {tabs.map(({ name, Panel }) => (
            <Pane
              key={name}
              name={name}
              shown={selected === name}
              className="overflow-hidden bg-card lg:col-start-2 lg:mb-3 lg:rounded-2xl lg:border lg:shadow-card"
            >
              <Lazy>{opened.includes(name) && <Panel />}</Lazy>
            </Pane>
          ))}
          <Pane name="History" shown={wide || front === "History"} className="lg:col-start-3">
            <Lazy>
              <HistoryPanel />
            </Lazy>
          </Pane>
        </main>
        {!wide && <BottomBar tabs={tabs} />}
      </Tabs.Root>
    </ShowPanelContext>
  );
}

interface PaneProps {
  name: PanelName;
  shown: boolean;
  className?: string;
  children: ReactNode;
}

/** A hidden pane keeps its size, so the previewed app sees no resize and lists keep their scroll position. */
function Pane({ name, shown, className, children }: PaneProps) {
  return (
    <Tabs.Content
      value={name}
      forceMount
      tabIndex={-1}
      // On a wide screen, the chat and the history have no tab to be named after.
      aria-labelledby={undefined}
      aria-label={name}
      className={clsx(
        "col-start-1 row-start-1 flex min-w-0 flex-col outline-none",
        !shown && "pointer-events-none invisible opacity-0",
        className,
      )}
    >
      <PanelShownContext value={shown}>{children}</PanelShownContext>
    </Tabs.Content>
  );
}

function StageSwitch({ tabs }: { tabs: readonly StageTab[] }) {
  return (
    <Tabs.List aria-label="Panels" className="flex rounded-xl bg-well p-0.5">
      {tabs.map(({ name, label = name, icon: Icon }) => (
        <Tabs.Trigger
          key={name}
          value={name}
          className="flex h-8 items-center gap-1.5 rounded-[0.625rem] px-3 font-medium whitespace-nowrap text-muted transition hover:text-ink aria-selected:bg-card aria-selected:text-ink aria-selected:shadow-card"
        >
          <Icon className="max-xl:hidden" />
          {label}
        </Tabs.Trigger>
      ))}
    </Tabs.List>
  );
}

function BottomBar({ tabs }: { tabs: readonly StageTab[] }) {
  const all: Omit<StageTab, "Panel">[] = [
    { name: "Chat", icon: MessageSquare },
    ...tabs,
    { name: "History", icon: History },
  ];
  return (
    <nav className="border-t bg-card">
      <Tabs.List aria-label="Panels" className="flex">
        {all.map(({ name, label = name, icon: Icon }) => (
          <Tabs.Trigger
            key={name}
            value={name}
            className="flex h-13 flex-1 flex-col items-center justify-center text-xs font-medium whitespace-nowrap text-muted -outline-offset-2 aria-selected:text-accent"
          >
            <Icon className="size-5" />
            {label}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
    </nav>
  );
}
