import { MutationCache, QueryCache, QueryClient, queryOptions } from "@tanstack/react-query";
import { extendOutline } from "../history/timeline";
import { toast } from "../ui/toast";
import { api, call, connection, forApp, hasCode } from "./client";
import type { Outline } from "./types";

// Nothing here wakes an app or resets its idle clocks, so all of it may be polled.

declare module "@tanstack/react-query" {
  interface Register {
    /** `quiet`: the caller shows the error itself. Otherwise it becomes a toast. */
    mutationMeta: { quiet?: boolean };
  }
}

export const queryClient = new QueryClient({
  // The server is often on this machine, where the browser's idea of "offline" means nothing.
  defaultOptions: { queries: { networkMode: "always", retry: false }, mutations: { networkMode: "always" } },
  queryCache: new QueryCache({ onError: checkSignIn }),
  mutationCache: new MutationCache({
    onError(error, _variables, _context, mutation) {
      checkSignIn(error);
      if (hasCode(error, "forbidden")) void queryClient.invalidateQueries({ queryKey: ["members"] });
      if (!mutation.meta?.quiet && !hasCode(error, "unauthorized")) toastError(error);
    },
  }),
});

/** Asks again who is signed in. If it is nobody, the sign-in page takes over. */
function checkSignIn(error: Error) {
  if (hasCode(error, "unauthorized"))
    void queryClient.invalidateQueries({ queryKey: ["me"] }, { cancelRefetch: false });
}

export function toastError(error: Error) {
  if (hasCode(error, "over_quota")) toast({ tone: "warn", title: "A quota is used up", details: [error.message] });
  else toast({ tone: hasCode(error, "shutting_down") ? "warn" : "danger", title: error.message });
}

connection.subscribe(() => {
  if (connection.get() === "up") void queryClient.invalidateQueries();
});

export const statusQuery = queryOptions({
  queryKey: ["status"],
  queryFn: () => call(api.GET("/api/v1/status")),
});

export const reachQuery = queryOptions({
  queryKey: ["reach"],
  queryFn: () => call(api.GET("/api/v1/reach")),
});

export const modelChoicesQuery = queryOptions({
  queryKey: ["model-choices"],
  queryFn: () => call(api.GET("/api/v1/model/choices")),
});

export const agentsQuery = queryOptions({
  queryKey: ["agents"],
  queryFn: () => call(api.GET("/api/v1/agents")),
});

export const spendingQuery = queryOptions({
  queryKey: ["spending"],
  queryFn: () => call(api.GET("/api/v1/usage")),
});

export const appsQuery = queryOptions({
  queryKey: ["apps"],
  queryFn: async () => (await call(api.GET("/api/v1/apps"))).apps,
  refetchInterval: 5_000,
});

export const binQuery = queryOptions({
  queryKey: ["bin"],
  queryFn: async () => (await call(api.GET("/api/v1/bin"))).apps,
  refetchInterval: 5_000,
});

/** Reads the list of apps and the bin again. */
export async function refreshLists() {
  await Promise.all([queryClient.invalidateQueries(appsQuery), queryClient.invalidateQueries(binQuery)]);
}

export const appQuery = (id: string) =>
  queryOptions({
    queryKey: ["app", id, "record"],
    queryFn: () => call(api.GET("/api/v1/apps/{id}", forApp(id))),
  });

/** The shape of the whole history. Each time it is read again, only new versions are sent. */
export const outlineQuery = (id: string) =>
  queryOptions({
    queryKey: ["app", id, "outline"],
    async queryFn({ queryKey }) {
      const known = queryClient.getQueryData<Outline>(queryKey);
      const params = { path: { id }, query: { after: known?.shas.at(-1) } };
      return extendOutline(known, await call(api.GET("/api/v1/apps/{id}/timeline", { params })));
    },
  });

export const queueQuery = (id: string) =>
  queryOptions({
    queryKey: ["app", id, "queue"],
    queryFn: async () => (await call(api.GET("/api/v1/apps/{id}/queue", forApp(id)))).turns,
  });

export const appUsageQuery = (id: string) =>
  queryOptions({
    queryKey: ["app", id, "usage"],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/usage", forApp(id))),
  });

export const browserQuery = (id: string) =>
  queryOptions({
    queryKey: ["browser", id],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/browser", forApp(id))),
    refetchInterval: 1_000,
    gcTime: 0,
  });

export const diffQuery = (id: string, from: string, to: string) =>
  queryOptions({
    queryKey: ["diff", id, from, to],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/diff", { params: { path: { id }, query: { from, to } } })),
    staleTime: Number.POSITIVE_INFINITY,
  });

export const logsQuery = (id: string) =>
  queryOptions({
    queryKey: ["logs", id],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/logs", forApp(id))),
    refetchInterval: 2_000,
  });

/** Reads an app's record, history, queue and usage again. */
export function refreshApp(id: string): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["app", id] });
}

/** Reads the names, bookmarks and pictures of the versions in view again. A move changes none of them. */
export function refreshVersions(id: string): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["versions", id] });
}

/** After a redaction, all that has been read of the app may hold the text, or name versions that are gone. */
export function forgetApp(id: string) {
  void queryClient.resetQueries({ predicate: ({ queryKey }) => queryKey.includes(id) });
}
