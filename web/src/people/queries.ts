import { queryOptions } from "@tanstack/react-query";
import { routeQuery } from "../api/routeQuery";

/** The request options that name a user. */
export function forUser(user: string) {
  return { params: { path: { user } } };
}

export const membersQuery = (id: string) =>
  queryOptions({ ...routeQuery("/api/v1/apps/{id}/members", { path: { id } }), select: ({ members }) => members });

/** The users whom an app can be shared with. The server refuses this to anonymous users. */
export const peopleQuery = queryOptions({ ...routeQuery("/api/v1/people"), select: ({ people }) => people });

export const accountsQuery = queryOptions({
  ...routeQuery("/api/v1/users"),
  select: ({ users }) => users,
  // Polled, because disk use is a gauge, and slowly, because the server measures everybody's folders for it.
  refetchInterval: 30_000,
});

export const accountQuery = (user: string) => routeQuery("/api/v1/users/{user}", { path: { user } });
