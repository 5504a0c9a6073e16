import { queryOptions } from "@tanstack/react-query";
import { extendOutline } from "../history/timeline";
import { api, call } from "./client";
import { queryClient } from "./queryClient";
import { routeQuery } from "./routeQuery";
import type { Outline } from "./types";

// Queries that several parts of the page share. None of them wakes an app or resets its idle timers.

export const statusQuery = routeQuery("/api/v1/status");
export const reachQuery = routeQuery("/api/v1/reach");
export const modelChoicesQuery = routeQuery("/api/v1/model/choices");
export const agentsQuery = routeQuery("/api/v1/agents");
export const spendingQuery = routeQuery("/api/v1/usage");
export const appsQuery = queryOptions({
  ...routeQuery("/api/v1/apps"),
  select: ({ apps }) => apps,
});
export const binQuery = queryOptions({
  ...routeQuery("/api/v1/bin"),
  select: ({ apps }) => apps,
});

export const appQuery = (id: string) => routeQuery("/api/v1/apps/{id}", { path: { id } });
export const appUsageQuery = (id: string) => routeQuery("/api/v1/apps/{id}/usage", { path: { id } });

/** Polled while the log is on screen: it is read from the sandbox, so the server does not know when it grows. */
export const logsQuery = (id: string) =>
  queryOptions({ ...routeQuery("/api/v1/apps/{id}/logs", { path: { id } }), refetchInterval: 2_000 });

export const queueQuery = (id: string) =>
  queryOptions({ ...routeQuery("/api/v1/apps/{id}/queue", { path: { id } }), select: ({ turns }) => turns });

export const browserQuery = (id: string) =>
  queryOptions({ ...routeQuery("/api/v1/apps/{id}/browser", { path: { id } }), gcTime: 0 });

export const diffQuery = (id: string, from: string, to: string) =>
  queryOptions({
    ...routeQuery("/api/v1/apps/{id}/diff", { path: { id }, query: { from, to } }),
    staleTime: Number.POSITIVE_INFINITY,
  });

/** The shape of the whole history. When it is read again, the server sends only the new versions. */
export const outlineQuery = (id: string) =>
  queryOptions({
    queryKey: ["/api/v1/apps/{id}/timeline", { path: { id } }],
    async queryFn({ queryKey }) {
      const known = queryClient.getQueryData<Outline>(queryKey);
      const params = { path: { id }, query: { after: known?.shas.at(-1) } };
      return extendOutline(known, await call(api.GET("/api/v1/apps/{id}/timeline", { params })));
    },
  });
