import { useEffect, useReducer, useState } from "react";
import { followEvents } from "../api/events";
import { refreshApp } from "../api/queries";
import type { AppEvent } from "../api/types";
import { coalesce } from "../lib/coalesce";
import { emptyChat, foldEvents } from "./fold";

const CHANGES_THE_APP = new Set<AppEvent["type"]>(["changed", "turn", "operation"]);

/** Follows an app's events: folds them into its chat, and keeps its record and history fresh. */
export function useChat(appId: string) {
  const [chat, fold] = useReducer(foldEvents, emptyChat);
  const [linked, setLinked] = useState(true);

  useEffect(() => {
    const refresh = coalesce(() => refreshApp(appId));
    return followEvents(appId, {
      onEvents(events) {
        fold(events);
        if (events.some(({ type }) => CHANGES_THE_APP.has(type))) void refresh();
      },
      onLink(up) {
        setLinked(up);
        // A stream that fails doesn't say why. A request does: the server is down, the app gone or the cookie stale.
        void refresh();
      },
    });
  }, [appId]);

  return { chat, linked };
}
