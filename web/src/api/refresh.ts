import type { Query } from "@tanstack/react-query";
import { queryClient } from "./queryClient";
import type { Route } from "./routeQuery";

const RECORD = "/api/v1/apps/{id}";
const TIMELINE = "/api/v1/apps/{id}/timeline";
const QUEUE = "/api/v1/apps/{id}/queue";
const SNAPSHOTS = "/api/v1/apps/{id}/data/snapshots";
const LISTS = ["/api/v1/apps", "/api/v1/bin"] as const;

/** Reading one of these wakes the app. So they are read again only after something that woke it anyway. */
const FILES = [
  "/api/v1/apps/{id}/files/{path}",
  "/api/v1/apps/{id}/folders/{path}",
  "/api/v1/apps/{id}/search",
] as const;
const DATABASE = ["/api/v1/apps/{id}/database", "/api/v1/apps/{id}/database/query"] as const;

/** For each thing that can happen, the routes whose replies it makes stale. */
const staleRoutes = {
  // Topics of one app.
  app: [RECORD, ...LISTS],
  queue: [QUEUE],
  versions: ["/api/v1/apps/{id}/timeline/cards", "/api/v1/apps/{id}/timeline/search"],
  // A viewer and an editor get different preview addresses in the app's record.
  members: ["/api/v1/apps/{id}/members", "/api/v1/apps/{id}/shares", RECORD, ...LISTS],
  site: ["/api/v1/apps/{id}/site", "/api/v1/apps/{id}/domains"],
  remote: ["/api/v1/apps/{id}/remote"],
  runs: ["/api/v1/apps/{id}/runs/{run}"],
  browser_storage: ["/api/v1/apps/{id}/data/devices", "/api/v1/apps/{id}/data/devices/{device}"],
  snapshots: [SNAPSHOTS],
  files: FILES,
  logs: ["/api/v1/apps/{id}/logs"],
  browser: ["/api/v1/apps/{id}/browser"],
  // A service's queries name it in their `meta`, so that a new service needs no line here.
  service: [],

  // Topics of the whole server.
  apps: LISTS,
  status: ["/api/v1/status", "/api/v1/agents", "/api/v1/usage"],
  users: [
    "/api/v1/me",
    "/api/v1/people",
    "/api/v1/users",
    "/api/v1/users/{user}",
    "/api/v1/users/{user}/tokens",
    "/api/v1/invites",
    "/api/v1/policy",
  ],

  // An app's stored events.
  turn: [RECORD, TIMELINE, QUEUE, SNAPSHOTS, "/api/v1/apps/{id}/usage"],
  operation: [RECORD, TIMELINE, SNAPSHOTS, "/api/v1/apps/{id}/site"],
  moved: [SNAPSHOTS, ...DATABASE],
} satisfies Record<string, readonly Route[]>;

export type Cause = keyof typeof staleRoutes;

const appOf = ({ queryKey: [, params] }: Query) => params?.path?.id;

/** Whether a query reads one of `routes`. With `appId`, the queries of other apps do not count. */
function reads(query: Query, routes: readonly Route[], appId?: string | null): boolean {
  const owner = appOf(query);
  return routes.includes(query.queryKey[0]) && (!appId || !owner || owner === appId);
}

function refreshRoutes(routes: readonly Route[], appId?: string): Promise<void> {
  return queryClient.invalidateQueries({ predicate: (query) => reads(query, routes, appId) });
}

/** Reads again what `cause` makes stale. A mutation awaits this, so that its button stays busy until the page is current. */
export const refresh = (cause: Cause, appId?: string) => refreshRoutes(staleRoutes[cause], appId);

export const refreshApp = (appId: string) => refreshRoutes([RECORD, TIMELINE, QUEUE], appId);

export const refreshDatabase = (appId: string) => refreshRoutes(DATABASE, appId);

export function refreshService(service: string, appId: string): Promise<void> {
  return queryClient.invalidateQueries({
    predicate: (query) => query.meta?.service === service && appOf(query) === appId,
  });
}

/** After a redaction, anything that was read of the app may hold the text, or name versions that are gone. */
export function forgetApp(appId: string) {
  void queryClient.resetQueries({ predicate: (query) => appOf(query) === appId });
}
