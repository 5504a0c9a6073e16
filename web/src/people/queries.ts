import { queryOptions } from "@tanstack/react-query";
import { api, call, forApp } from "../api/client";
import { queryClient } from "../api/queries";

/** The request options that name a user. */
export function forUser(user: string) {
  return { params: { path: { user } } };
}

export const membersQuery = (id: string) =>
  queryOptions({
    queryKey: ["members", id],
    queryFn: async () => (await call(api.GET("/api/v1/apps/{id}/members", forApp(id)))).members,
  });

/** Those whom an app can be shared with. Guests may not ask. */
export const peopleQuery = queryOptions({
  queryKey: ["users", "people"],
  queryFn: async () => (await call(api.GET("/api/v1/people"))).people,
});

/** The server measures everybody's folders for this, so it is polled slowly. */
export const accountsQuery = queryOptions({
  queryKey: ["users", "accounts"],
  queryFn: async () => (await call(api.GET("/api/v1/users"))).users,
  refetchInterval: 30_000,
});

export const accountQuery = (user: string) =>
  queryOptions({
    queryKey: ["users", "account", user],
    queryFn: () => call(api.GET("/api/v1/users/{user}", forUser(user))),
  });

export function refreshUsers(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["users"] });
}
