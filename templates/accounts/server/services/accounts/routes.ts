// Sign-in under /api/auth, and the guard that closes every other route unless it is marked `open`.
import { type Context, Hono } from "hono";
import { matchedRoutes } from "hono/route";
import { findTargetHandler, isMiddleware } from "hono/utils/handler";
import { isFromAnotherSite, isFromSchedule, open, originOf, refuse } from "../access";
import { authAt, providers } from "./auth";

/** Only the first route that matches counts: a mark on `/notes/:id` must not open `/notes/export` before it. */
function isOpen(c: Context): boolean {
  const matches = matchedRoutes(c).map((route) => ({ ...route, handler: findTargetHandler(route.handler) }));
  const first = matches.findIndex(({ method, handler }) => method !== "ALL" || !isMiddleware(handler));
  const { method, path } = matches[first] ?? {};
  return matches.some((it, at) => it.handler === open && (at < first || (it.method === method && it.path === path)));
}

const routes = new Hono().basePath("/api");

routes.use(async (c, next) => {
  const isForeign = isFromAnotherSite(c);
  if (c.req.path.startsWith("/api/auth/")) return isForeign ? refuse(403, "Other sites may not do that.") : next();
  if (!isForeign && c.req.header("cookie")) {
    // The page's own look at its session renews it, since only that answer can renew the cookie too.
    const asked = { headers: c.req.raw.headers, query: { disableRefresh: true } };
    const user = (await authAt(originOf(c)).api.getSession(asked))?.user;
    const role = user?.role ?? "member";
    c.set("user", user && { id: user.id, name: user.name, email: user.email, emailVerified: user.emailVerified, role });
  }
  const isAllowed = c.get("user") || isOpen(c) || isFromSchedule(c) || c.req.path === "/api/health";
  return isAllowed ? next() : refuse(401, "Sign in first.");
});

routes.get("/auth/providers", (c) => c.json(Object.keys(providers)));
routes.all("/auth/*", (c) => authAt(originOf(c)).handler(c.req.raw));

export default routes;
