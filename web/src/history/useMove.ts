import { useIsMutating, useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, call, forApp, hasCode } from "../api/client";
import { refreshApp } from "../api/refresh";
import type { Moved } from "../api/types";
import { toast } from "../ui/toast";
import { useWorkspace } from "../workspace/context";

export type Move = ({ kind: "undo" | "redo" } | { kind: "revert" | "take-back"; sha: string }) & { data?: "keep" };

const SLOW_MS = 200;

function request(id: string, move: Move): Promise<Moved> {
  const data = move.data ?? "merge";
  return "sha" in move
    ? call(api.POST(`/api/v1/apps/{id}/${move.kind}`, { ...forApp(id), body: { sha: move.sha, data } }))
    : call(api.POST(`/api/v1/apps/{id}/${move.kind}`, { ...forApp(id), body: { data } }));
}

function explain(error: Error) {
  if (hasCode(error, "conflict")) {
    const title = "That version can't be taken back alone";
    toast({ tone: "warn", title, details: [error.message, ...error.files.map((file) => `• ${file}`)] });
  } else {
    toast({ tone: hasCode(error, "nothing_to_undo", "nothing_to_redo") ? "info" : "danger", title: error.message });
  }
}

/** Moves head. The report comes as an event, and is shown in the chat. Moves made in quick succession go out in order. */
export function useMove(): (move: Move) => void {
  const { id } = useWorkspace().app;
  const { mutate } = useMutation({
    mutationKey: ["move", id],
    scope: { id },
    mutationFn: (move: Move) => request(id, move),
    onError(error, move) {
      if (!hasCode(error, "data_not_restored")) return explain(error);
      const action = { label: "Go there without the data", run: () => mutate({ ...move, data: "keep" }) };
      toast({ tone: "warn", title: "The data could not be restored", details: [error.message], action });
    },
    // After a success, the move's event causes the refresh. Doing it here too would slow the preview's update.
    onSettled: (_, error) => void (error && refreshApp(id)),
    meta: { quiet: true },
  });
  return mutate;
}

export function useIsMoving(): boolean {
  return useIsMutating({ mutationKey: ["move", useWorkspace().app.id] }) > 0;
}

/**
 * Whether a move has been running long enough to show a spinner. Drawing one for a quick move would only slow it down.
 */
export function useIsMoveSlow(): boolean {
  const moving = useIsMoving();
  const [slow, setSlow] = useState(false);
  useEffect(() => {
    if (!moving) return setSlow(false);
    const timer = setTimeout(() => setSlow(true), SLOW_MS);
    return () => clearTimeout(timer);
  }, [moving]);
  return moving && slow;
}
