import { AppWindow, History, MessageSquare } from "lucide-react";
import { Tabs } from "radix-ui";
import { useState } from "react";
import { ChatPanel } from "../chat/ChatPanel";
import { HistoryPanel } from "../history/HistoryPanel";
import { PreviewPanel } from "../preview/PreviewPanel";
import { Header } from "./Header";
import { ShowPanelContext } from "./panel";

const panels = [
  { name: "Chat", Icon: MessageSquare, Panel: ChatPanel },
  { name: "Preview", Icon: AppWindow, Panel: PreviewPanel },
  { name: "History", Icon: History, Panel: HistoryPanel },
];

/** Three columns on a wide screen, tabs on a narrow one. Every panel stays mounted, so the preview keeps its state. */
export function Workspace() {
  const [shown, show] = useState("Chat");
  return (
    <Tabs.Root value={shown} onValueChange={show} className="flex min-h-0 flex-1 flex-col">
      <Header />
      <main className="grid min-h-0 flex-1 grid-cols-1 grid-rows-1 lg:grid-cols-[clamp(20rem,27vw,28rem)_minmax(0,1fr)_clamp(15rem,19vw,19rem)]">
        {panels.map(({ name, Panel }) => (
          <Tabs.Content
            key={name}
            value={name}
            forceMount
            tabIndex={-1}
            className="flex flex-col outline-none max-lg:col-start-1 max-lg:row-start-1 max-lg:data-[state=inactive]:invisible max-lg:data-[state=inactive]:opacity-0"
          >
            <ShowPanelContext value={show}>
              <Panel />
            </ShowPanelContext>
          </Tabs.Content>
        ))}
      </main>
      <nav className="border-t bg-card lg:hidden">
        <Tabs.List aria-label="Panels" className="flex">
          {panels.map(({ name, Icon }) => (
            <Tabs.Trigger
              key={name}
              value={name}
              className="flex h-13 flex-1 flex-col items-center justify-center text-xs font-medium text-muted -outline-offset-2 data-[state=active]:text-accent"
            >
              <Icon className="size-5" />
              {name}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
      </nav>
    </Tabs.Root>
  );
}
