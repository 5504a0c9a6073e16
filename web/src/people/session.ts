// Who this browser is. One load of the page serves one user, so nothing that was read for one can show to the next.

import { queryOptions } from "@tanstack/react-query";
import { api, call, hasCode } from "../api/client";
import { queryClient } from "../api/queryClient";
import { routeQuery } from "../api/routeQuery";
import type { User } from "../api/types";
import { forgetAttachments } from "../composer/draft";
import { clearStored, storedText } from "../lib/storage";

const ANONYMOUS = "guest";

/** Whose drafts the browser holds. It outlasts a revoked token, so they are still there when the user is back. */
export const lastUser = storedText("takeback:user");
let pageUser: string | undefined;

/** Null if nobody is signed in. */
export const meQuery = queryOptions({
  queryKey: ["/api/v1/me"],
  async queryFn() {
    try {
      return await adoptUser(await call(api.GET("/api/v1/me")));
    } catch (error) {
      if (!hasCode(error, "unauthorized")) throw error;
      const hasSignedOutElsewhere = pageUser && !lastUser.get();
      return hasSignedOutElsewhere ? reloadAt("/") : null;
    }
  },
});

export const signInMethodsQuery = routeQuery("/auth/ways");

async function adoptUser(user: User): Promise<User> {
  const name = user.role === "guest" ? ANONYMOUS : user.id;
  // A guest's drafts go along with their apps.
  if (!["", ANONYMOUS, name].includes(lastUser.get())) await forgetUser();
  lastUser.set(name);
  pageUser ??= user.id;
  return pageUser === user.id ? user : reloadAt(location.pathname);
}

async function forgetUser() {
  clearStored("takeback:draft:", "takeback:file:");
  await forgetAttachments();
  lastUser.set("");
}

/** It never settles, so whatever waits for it stays busy until the page is gone. */
function reloadAt(path: string): Promise<never> {
  // With the origin, since a path may begin with two slashes.
  location.replace(location.origin + path);
  return new Promise(() => {});
}

/** Who is signed in, after making a guest of a visitor. */
export async function ensureUser(): Promise<User> {
  const me = queryClient.getQueryData(meQuery.queryKey);
  if (me) return me;
  const anonymous = await adoptUser(await call(api.POST("/auth/guest")));
  await queryClient.cancelQueries(meQuery);
  queryClient.setQueryData(meQuery.queryKey, anonymous);
  return anonymous;
}

export async function signIn(token: string) {
  await call(api.POST("/auth/token", { body: { token } }));
  return reloadAt(location.pathname === "/sign-in" ? "/" : location.pathname);
}

export async function join(invite: string, name: string) {
  await call(api.POST("/auth/invite", { body: { invite, name } }));
  return reloadAt("/");
}

export async function signOut() {
  await call(api.POST("/auth/sign-out"));
  return startOver();
}

/** Leaves the browser as a visitor's. One that was already keeps its draft. */
export async function startOver() {
  if (lastUser.get()) await forgetUser();
  return reloadAt("/");
}
