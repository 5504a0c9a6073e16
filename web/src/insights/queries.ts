import { queryOptions } from "@tanstack/react-query";
import { routeQuery } from "../api/routeQuery";
import type { components } from "../api/schema.gen";

type Schemas = components["schemas"];
export type ErrorGroup = Schemas["ErrorGroup"];
export type SiteVisits = Schemas["SiteVisits"];

/** The server announces neither a visit nor that a server has come back. */
const POLL_MS = 30_000;

export const visitsQuery = (id: string, days: number) =>
  queryOptions({
    ...routeQuery("/api/v1/apps/{id}/site/visits", { path: { id }, query: { days } }),
    refetchInterval: POLL_MS,
    refetchOnMount: "always",
  });

export const errorsQuery = (id: string) =>
  queryOptions({
    ...routeQuery("/api/v1/apps/{id}/site/errors", { path: { id } }),
    refetchInterval: POLL_MS,
    refetchOnMount: "always",
    meta: { service: "site_errors" },
  });
