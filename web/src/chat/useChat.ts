import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useReducer, useState } from "react";
import { api, call } from "../api/client";
import { forgetApp, refresh, refreshService } from "../api/refresh";
import { followEvents } from "../api/streams";
import { coalesce } from "../lib/coalesce";
import { emptyLog, nextLog } from "./log";

const RETRY_MS = 1_000;
/** About as long as the preview takes to follow a move. Until then, reading and rendering would take its processor. */
const PREVIEW_FIRST_MS = 60;

function readPage(id: string, before?: number) {
  return call(api.GET("/api/v1/apps/{id}/chat", { params: { path: { id }, query: { before } } }));
}

/** Reads the end of an app's chat, then follows its events: folds them in, and keeps its record and history fresh. */
export function useChat(appId: string) {
  const [log, dispatch] = useReducer(nextLog, emptyLog);
  const [isConnected, setConnected] = useState(true);
  const { data: latest } = useQuery({
    queryKey: ["/api/v1/apps/{id}/chat", { path: { id: appId } }],
    queryFn: () => readPage(appId),
    staleTime: "static",
    gcTime: 0,
    retry: true,
    retryDelay: RETRY_MS,
  });
  const earlier = useMutation({
    mutationFn: (before: number) => readPage(appId, before),
    onSuccess: (page) => dispatch({ type: "earlier", page }),
  });

  useEffect(() => {
    if (!latest) return;
    dispatch({ type: "latest", page: latest });
    const causes = ["turn", "site", "remote", "browser_storage"] as const;
    const refreshAll = coalesce(() =>
      Promise.all([
        ...causes.map((cause) => refresh(cause, appId)),
        refreshService("email", appId),
        refreshService("secrets", appId),
      ]),
    );
    const refreshCards = coalesce(() => refresh("versions", appId));
    return followEvents(appId, latest.last_event, {
      onEvents(events) {
        if (events.some(({ type }) => type === "redacted")) return forgetApp(appId);
        dispatch({ type: "new", events });
        if (events.some(({ type }) => type === "changed" || type === "turn")) void refreshAll();
        else if (events.some(({ type }) => type === "operation")) setTimeout(refreshAll, PREVIEW_FIRST_MS);
        if (events.some(({ type }) => type === "changed")) void refreshCards();
      },
      onLink(up) {
        setConnected(up);
        // A stream that fails doesn't say why. A request does: the server is down, the app gone or the cookie stale.
        void refreshAll();
      },
    });
  }, [appId, latest]);

  const { chat, next } = log;
  return {
    chat,
    isConnected,
    loaded: log !== emptyLog,
    /** Later events came while the page was open. */
    openedAt: latest?.last_event ?? 0,
    /** Set while the server has turns from before those in `chat`. */
    earlier: next ? { load: () => earlier.mutate(next), loading: earlier.isPending } : undefined,
  };
}
