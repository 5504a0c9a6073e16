import { queryOptions } from "@tanstack/react-query";
import { api, call, forApp, hasCode } from "../../api/client";
import { routeQuery } from "../../api/routeQuery";
import type { components } from "../../api/schema.gen";
import type { Rows } from "../../data/queries";

type Schemas = components["schemas"];

export type Database = Schemas["Database"];
export type Table = Schemas["Table"];

/** Reading the database wakes the app, so merely returning to the browser's tab must not do it. */
export const onlyWhenAsked = { refetchOnWindowFocus: false, refetchOnReconnect: false };

/** The app's database and its tables, or null if it has none. */
export const databaseQuery = (id: string) =>
  queryOptions({
    queryKey: ["/api/v1/apps/{id}/database", { path: { id } }],
    queryFn: () =>
      call(api.GET("/api/v1/apps/{id}/database", forApp(id))).catch((error) => {
        if (hasCode(error, "not_found")) return null;
        throw error;
      }),
    ...onlyWhenAsked,
  });

export const neonQuery = routeQuery("/api/v1/neon");

export function runSql(id: string, sql: string, writes: Schemas["SqlWrites"]): Promise<Rows> {
  return call(api.POST("/api/v1/apps/{id}/database/query", { ...forApp(id), body: { sql, writes } }));
}
