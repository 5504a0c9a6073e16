import type { DataTag } from "@tanstack/react-query";
import type { ClientPathsWithMethod, MethodResponse } from "openapi-fetch";
import { api, call } from "./client";
import type { paths } from "./schema.gen";

export type Route = keyof paths;

/**
 * Every query's key: the route that it reads, that route's parameters, and anything else that sets it apart.
 * For example `["/api/v1/apps/{id}/queue", { path: { id } }]`. The compiler rejects a route that the API lacks.
 */
export type RouteKey = readonly [
  route: Route,
  params?: { path?: Record<string, unknown>; query?: object },
  variant?: unknown,
];

type GetRoute = ClientPathsWithMethod<typeof api, "get">;
type Reply<R extends GetRoute> = MethodResponse<typeof api, "get", R>;
type Params<R extends GetRoute> = paths[R] extends { get: { parameters: infer P } }
  ? P extends { path: object }
    ? [params: P]
    : [params?: P]
  : never;

/** The key and the fetcher of a plain GET. Spread it into `queryOptions` to add more. */
export function routeQuery<R extends GetRoute>(route: R, ...[params]: Params<R>) {
  return {
    queryKey: [route, params] as RouteKey as DataTag<RouteKey, Reply<R>, Error>,
    // TypeScript can't follow a generic route through the client's types. The signature above has checked the call.
    queryFn: () => call(api.GET(route as never, { params } as never)) as Promise<Reply<R>>,
  };
}
