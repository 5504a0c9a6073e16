// The small parts that other panels show. All else of attempts is loaded when it is first needed.

import { Columns3, Shuffle } from "lucide-react";
import { lazy, useEffect, useState } from "react";
import type { Turn } from "../api/types";
import type { Chat } from "../chat/fold";
import type { ComposerState } from "../composer/useComposer";
import { useStore } from "../lib/store";
import { useUrlParameter } from "../lib/urlParameters";
import { Button } from "../ui/Button";
import { Lazy, LazyOverlay } from "../ui/Lazy";
import { Menu, MenuItem } from "../ui/Menu";
import { useCanEdit, useWorkspace } from "../workspace/context";
import { attemptTurns, retrying } from "./state";

const AttemptsCard = lazy(() => import("./AttemptsCard"));
const AttemptsDialog = lazy(() => import("./AttemptsDialog"));
const AttemptsNotice = lazy(() => import("./AttemptsNotice"));
const RetryDialog = lazy(() => import("./RetryDialog"));
const TryWaysDialog = lazy(() => import("./TryWaysDialog"));

/** Sends the prompt that is being written as several attempts. On the home page there is no `appId` yet. */
export function TryWaysButton({ composer, appId }: { composer: ComposerState; appId?: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button
        small
        look="ghost"
        icon={Columns3}
        title="Build it several times at once, and keep the one you like"
        disabled={composer.busy}
        onClick={() => setOpen(true)}
      >
        <span className={appId ? undefined : "max-sm:sr-only"}>Try 3 ways</span>
      </Button>
      <LazyOverlay>
        {isOpen && <TryWaysDialog composer={composer} appId={appId} onClose={() => setOpen(false)} />}
      </LazyOverlay>
    </>
  );
}

export function RetryMenuItem({ turn }: { turn: string }) {
  const isBusy = Boolean(useWorkspace().app.running_turn);
  const hint = isBusy ? "When the agent has finished" : "From the app as it was before";
  return (
    <MenuItem icon={Shuffle} disabled={isBusy} hint={hint} onSelect={() => retrying.set(turn)}>
      Try again, differently
    </MenuItem>
  );
}

export function TurnMenu({ turn }: { turn: Turn }) {
  if (!useCanEdit() || turn.mode !== "build" || turn.recording) return null;
  return (
    <span className="-my-1.5 -mr-1.5">
      <Menu label="More for this turn">
        <RetryMenuItem turn={turn.id} />
      </Menu>
    </span>
  );
}

export function AttemptsInChat(props: { turn: Turn; latest: boolean }) {
  return (
    <Lazy>
      <AttemptsCard {...props} />
    </Lazy>
  );
}

export function AttemptsAbovePreview() {
  const { latest } = useStore(attemptTurns);
  return <LazyOverlay>{latest && <AttemptsNotice turn={latest} />}</LazyOverlay>;
}

/** Tells the other panels of the chat's attempts, and holds the dialogs, which outlive any one row that opens them. */
export function AttemptsHost({ chat }: { chat: Chat }) {
  const shown = useUrlParameter("attempts");
  const retried = useStore(retrying);
  useEffect(() => {
    const turns = chat.items.flatMap((item) => (item.type === "turn" ? item.turn : []));
    const all = turns.filter(({ attempts }) => attempts);
    const latest = all.at(-1) === turns.at(-1) ? all.at(-1) : undefined;
    const known = attemptTurns.get();
    const isSame = known.all.length === all.length && all.every((turn, index) => turn === known.all[index]);
    if (!isSame || latest !== known.latest) attemptTurns.set({ all, latest });
  }, [chat]);
  useEffect(
    () => () => {
      attemptTurns.set({ all: [] });
      retrying.set(null);
    },
    [],
  );
  return (
    <LazyOverlay>
      {shown && !retried && <AttemptsDialog key={shown} turnId={shown} />}
      {retried && <RetryDialog turnId={retried} onClose={() => retrying.set(null)} />}
    </LazyOverlay>
  );
}
