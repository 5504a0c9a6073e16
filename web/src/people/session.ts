// Signing in and out. The page reloads whenever the user changes, so one user's data can never show to the next.

import { queryOptions } from "@tanstack/react-query";
import { api, call, hasCode } from "../api/client";
import { queryClient } from "../api/queryClient";
import { routeQuery } from "../api/routeQuery";
import type { User } from "../api/types";
import { forgetAttachments } from "../composer/draft";
import { clearStored, storedText } from "../lib/storage";

const ANONYMOUS = "guest";

/** The user whose drafts this browser holds. It survives a revoked token, so the drafts are there when they return. */
export const lastUser = storedText("takeback:user");
let pageUser: string | undefined;

/** The signed-in user, or null if nobody is signed in. */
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
  // Another user's drafts are cleared. An anonymous user's are kept, since their apps move to the new account too.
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

/** Reloads the page. The promise never settles, so a button that awaits it stays busy until the page is gone. */
function reloadAt(path: string): Promise<never> {
  // The origin is added because a path that begins with two slashes would name another host.
  location.replace(location.origin + path);
  return new Promise(() => {});
}

/** Returns the signed-in user. A visitor is first signed in as a new anonymous user. */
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

/**
 * Clears the last user's drafts and goes to the home page as a visitor. Somebody who was only a visitor keeps theirs.
 */
export async function startOver() {
  if (lastUser.get()) await forgetUser();
  return reloadAt("/");
}
