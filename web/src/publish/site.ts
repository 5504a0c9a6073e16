import { useMutation, useMutationState } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api, call, forApp } from "../api/client";
import { refresh } from "../api/refresh";
import { routeQuery } from "../api/routeQuery";
import type { components } from "../api/schema.gen";
import { toast } from "../ui/toast";

type Schemas = components["schemas"];
export type Site = Schemas["Site"];
export type DataChoice = Schemas["DataChoice"];
export type Release = Schemas["Release"];

/** One thing that the maker asks of a site. */
export type SiteAction =
  | { kind: "publish"; body: Schemas["Publish"] }
  | { kind: "update"; body: Schemas["SiteUpdate"] }
  | { kind: "activate"; number: number; body: Schemas["Activate"] }
  | { kind: "unpublish" };

export const siteQuery = (id: string) => routeQuery("/api/v1/apps/{id}/site", { path: { id } });

async function send(id: string, action: SiteAction): Promise<Schemas["Published"] | undefined> {
  switch (action.kind) {
    case "publish":
      return call(api.POST("/api/v1/apps/{id}/publish", { ...forApp(id), body: action.body }));
    case "activate": {
      const request = { params: { path: { id, number: action.number } }, body: action.body };
      return call(api.POST("/api/v1/apps/{id}/releases/{number}/activate", request));
    }
    case "update":
      await call(api.PATCH("/api/v1/apps/{id}/site", { ...forApp(id), body: action.body }));
      return;
    case "unpublish":
      await call(api.POST("/api/v1/apps/{id}/unpublish", forApp(id)));
      return;
  }
}

/** Runs actions on the site. If the dialog closes first, a toast says how one ended, and the next dialog shows why. */
export function useSiteActions(id: string) {
  const mutationKey = ["publish", id];
  const isDialogOpen = useRef(true);
  useEffect(() => {
    isDialogOpen.current = true;
    return () => {
      isDialogOpen.current = false;
    };
  }, []);

  const { mutate } = useMutation({
    mutationKey,
    meta: { quiet: true },
    mutationFn: (action: SiteAction) => send(id, action).finally(() => refresh("site", id)),
    onSuccess(published) {
      if (published && !isDialogOpen.current) toast({ tone: "info", title: `The app is live at ${published.url}` });
    },
    onError() {
      if (!isDialogOpen.current) toast({ tone: "danger", title: "Publishing did not work. Open Publish to see why." });
    },
  });
  const latest = useMutationState({ filters: { mutationKey } }).at(-1);
  return {
    run: mutate,
    action: latest?.variables as SiteAction | undefined,
    isPending: latest?.status === "pending",
    error: latest?.error,
    notes: (latest?.data as Schemas["Published"] | undefined)?.notes ?? [],
  };
}

export type SiteActions = ReturnType<typeof useSiteActions>;
