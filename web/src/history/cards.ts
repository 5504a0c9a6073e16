import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, call } from "../api/client";
import { MAX_CARDS } from "../api/limits";
import { refresh } from "../api/refresh";
import type { VersionCard, VersionLabel } from "../api/types";
import { batched } from "../lib/batch";

/** Rows that scroll by in less time than this are never asked for. */
const WAIT_MS = 30;

const loaders = new Map<string, (number: number, signal: AbortSignal) => Promise<VersionCard>>();

function loaderOf(id: string) {
  async function load(numbers: number[]) {
    const params = { path: { id }, query: { numbers: numbers.join() } };
    return (await call(api.GET("/api/v1/apps/{id}/timeline/cards", { params }))).cards;
  }
  const loader = loaders.get(id) ?? batched(load, { waitMs: WAIT_MS, atMost: MAX_CARDS });
  loaders.set(id, loader);
  return loader;
}

export const cardQuery = (id: string, number: number) =>
  queryOptions({
    queryKey: ["/api/v1/apps/{id}/timeline/cards", { path: { id } }, number],
    queryFn: ({ signal }) => loaderOf(id)(number, signal),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 60_000,
  });

export interface Search {
  text: string;
  labelled: boolean;
}

/** It is read again whenever `count`, the number of versions, goes up. */
export const searchQuery = (id: string, query: Search, count: number) =>
  queryOptions({
    queryKey: ["/api/v1/apps/{id}/timeline/search", { path: { id }, query }, count],
    queryFn: async () =>
      (await call(api.GET("/api/v1/apps/{id}/timeline/search", { params: { path: { id }, query } }))).numbers,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

export async function labelVersion(id: string, sha: string, body: VersionLabel) {
  await call(api.PATCH("/api/v1/apps/{id}/versions/{sha}", { params: { path: { id, sha } }, body }));
  await refresh("versions", id);
}
