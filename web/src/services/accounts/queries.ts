import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, call, forApp } from "../../api/client";
import { routeQuery } from "../../api/routeQuery";
import type { components } from "../../api/schema.gen";

export type AppUser = components["schemas"]["AppUser"];
export type Viewer = components["schemas"]["ViewAs"];

/** Reading it wakes the app, so it is read only as it comes into view. */
export const usersQuery = (id: string, search = "") =>
  queryOptions({
    ...routeQuery("/api/v1/apps/{id}/accounts", { path: { id }, query: { search } }),
    staleTime: 0,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    placeholderData: keepPreviousData,
  });

/** The path in the app that signs this browser in. */
export async function ticketFor(id: string, body: Viewer): Promise<string> {
  return (await call(api.POST("/api/v1/apps/{id}/sign-in-tickets", { ...forApp(id), body }))).path;
}
