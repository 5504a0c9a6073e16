import { queryOptions } from "@tanstack/react-query";
import { api, call } from "../api/client";
import { routeQuery } from "../api/routeQuery";

export const sharesQuery = (id: string) =>
  queryOptions({
    ...routeQuery("/api/v1/apps/{id}/shares", { path: { id } }),
    select: ({ links }) => links,
    refetchOnMount: "always",
  });

export function revokeShareLink(id: string, key: string) {
  return call(api.DELETE("/api/v1/apps/{id}/shares/{key}", { params: { path: { id, key } } }));
}
