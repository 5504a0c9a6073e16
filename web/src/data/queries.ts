import { infiniteQueryOptions, queryOptions } from "@tanstack/react-query";
import { api, call } from "../api/client";
import { routeQuery } from "../api/routeQuery";
import type { components } from "../api/schema.gen";

type Schemas = components["schemas"];

export type Rows = Schemas["Rows"];
export type SnapshotTable = Schemas["SnapshotTable"];
export type DataSnapshot = Schemas["DataSnapshot"];

export const snapshotsQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ["/api/v1/apps/{id}/data/snapshots", { path: { id } }],
    queryFn: ({ pageParam: before }) =>
      call(api.GET("/api/v1/apps/{id}/data/snapshots", { params: { path: { id }, query: { before, limit: 50 } } })),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next,
  });

export const snapshotContentsQuery = (id: string, snapshot: number) =>
  queryOptions({
    ...routeQuery("/api/v1/apps/{id}/data/snapshots/{snapshot}", { path: { id, snapshot } }),
    gcTime: 0,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
