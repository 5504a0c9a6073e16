import { useMutation } from "@tanstack/react-query";
import { ArrowDown } from "lucide-react";
import { useState } from "react";
import { connection } from "../api/client";
import type { App } from "../api/types";
import { Composer } from "../composer/Composer";
import { useComposer } from "../composer/useComposer";
import { isUndone } from "../history/timeline";
import { useStore } from "../lib/store";
import { useWake } from "../preview/sandbox";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Waiting } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { ChatFooter } from "./ChatFooter";
import { ExchangeView } from "./ExchangeView";
import type { Chat } from "./fold";
import { Queue } from "./Queue";
import { TourGuide } from "./TourGuide";
import { cancelTurn, startTurn } from "./turns";
import { useChat } from "./useChat";
import { useStickToBottom } from "./useStickToBottom";

const PAGE = 40;

export function ChatPanel() {
  const { app } = useWorkspace();
  const { id, running_turn } = app;
  const { chat, linked } = useChat(id);
  const serverUp = useStore(connection) === "up";
  const scroll = useStickToBottom();
  const wake = useWake();
  const [asking, setAsking] = useState(false);
  const cancel = useMutation({ mutationFn: (turn: string) => cancelTurn(id, turn) });
  const composer = useComposer(id, (turn) => {
    scroll.toBottom();
    return startTurn(id, { ...turn, mode: asking ? "ask" : "build", queue: true });
  });

  return (
    <div className="mx-auto flex min-h-0 w-full max-w-2xl flex-1 flex-col">
      <div className="relative min-h-0 flex-1">
        <div ref={scroll.viewport} className="h-full overflow-y-auto mask-y-from-[calc(100%-0.75rem)]">
          <div ref={scroll.content} className="space-y-5 px-4 py-3">
            <Transcript chat={chat} />
          </div>
        </div>
        {scroll.away && (
          <Button small icon={ArrowDown} onClick={scroll.toBottom} className="absolute right-4 bottom-3 shadow-card">
            Latest
          </Button>
        )}
      </div>
      <div className="space-y-2 px-3 pb-3">
        {!linked && serverUp && <Waiting className="px-1 text-xs">Reconnecting to the chat…</Waiting>}
        <TourGuide onPlay={scroll.toBottom} />
        <Queue />
        <Composer
          state={composer}
          placeholder={placeholder(app, chat, asking)}
          ask={{ on: asking, toggle: () => setAsking(!asking) }}
          running={running_turn ? { stop: () => cancel.mutate(running_turn), stopping: cancel.isPending } : undefined}
          onFocus={wake}
        />
        <ChatFooter remembers={chat.items.findLast(({ type }) => type !== "notice")?.type === "exchange"} />
      </div>
    </div>
  );
}

function placeholder({ running_turn, tour }: App, chat: Chat, asking: boolean): string {
  if (asking) return "Ask a question. The app won't change.";
  if (running_turn) return "Line up the next change…";
  if (tour) return "Or describe your own change…";
  return chat.items.length > 0 ? "Describe a change…" : "Describe the app…";
}

function Transcript({ chat }: { chat: Chat }) {
  const { app, timeline } = useWorkspace();
  const [shown, setShown] = useState(PAGE);
  const latest = chat.items.findLast(({ type }) => type === "exchange");

  if (chat.items.length === 0) {
    if (app.running_turn) return <Waiting>Loading the chat…</Waiting>;
    return (
      <div className="animate-late space-y-1 px-4 pt-16 text-center">
        <h2 className="text-base font-semibold">What should this app do?</h2>
        <p className="text-muted">Say it in your own words. If you don't like the result, undo it.</p>
      </div>
    );
  }
  return (
    <>
      {chat.items.length > shown && (
        <Button small className="w-full" onClick={() => setShown(shown + PAGE)}>
          Show earlier messages
        </Button>
      )}
      {chat.items.slice(-shown).map((item) =>
        item.type === "notice" ? (
          <Callout key={item.key} tone="info">
            {item.message}
          </Callout>
        ) : item.type === "new_conversation" ? (
          <p
            key={item.key}
            className="flex items-center gap-3 text-center text-xs text-muted before:min-w-4 before:flex-1 before:border-t before:border-line after:min-w-4 after:flex-1 after:border-t after:border-line"
          >
            The agent starts afresh from here
          </p>
        ) : (
          <ExchangeView
            key={item.key}
            exchange={item}
            undone={isUndone(item.turn, timeline)}
            latest={item === latest}
          />
        ),
      )}
    </>
  );
}
