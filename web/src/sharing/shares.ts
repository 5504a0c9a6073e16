import { queryOptions } from "@tanstack/react-query";
import { api, call, forApp } from "../api/client";

export const sharesQuery = (id: string) =>
  queryOptions({
    queryKey: ["shares", id],
    queryFn: async () => (await call(api.GET("/api/v1/apps/{id}/shares", forApp(id)))).links,
    refetchOnMount: "always",
  });

export function revokeShareLink(id: string, key: string) {
  return call(api.DELETE("/api/v1/apps/{id}/shares/{key}", { params: { path: { id, key } } }));
}
