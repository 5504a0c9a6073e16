import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useReducer, useState } from "react";
import { api, call } from "../api/client";
import { followApp } from "../api/streams";
import { emptyLog, nextLog } from "./log";

const RETRY_MS = 1_000;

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
    return followApp(appId, latest.last_event, {
      onEvents: (events) => dispatch({ type: "new", events }),
      onConnection: setConnected,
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
