// Who is asking, and who may ask. Every service builds on this.
import { createHash, timingSafeEqual } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";

export interface User {
  id: string;
  name: string;
  email: string;
  emailVerified: boolean;
  /** `admin`, `member`, or one that the app gives out. */
  role: string;
}

declare module "hono" {
  interface ContextVariableMap {
    user?: User;
  }
}

/** Ends a request, from anywhere below a route. The page can show `error` as it is. */
export function refuse(status: ContentfulStatusCode, error: string): never {
  throw new HTTPException(status, { message: error, res: Response.json({ error }, { status }) });
}

/** Marks a route as public: `api.get("/prices", open, …)`. With accounts, any other needs a user. */
export const open: MiddlewareHandler = (_, next) => next();

export const userOf = (c: Context): User => c.get("user") ?? refuse(401, "Sign in first.");

/** `api.post("/classes", onlyFor("teacher"), …)`. An admin may do whatever any role may. */
export function onlyFor(role: string): MiddlewareHandler {
  return (c, next) =>
    [role, "admin"].includes(userOf(c).role) ? next() : refuse(403, "Your account may not do that.");
}

/** Takeback alone keeps visitors from setting the headers that it sets. */
const isInTakeback = ["AUTH_SECRET", "SCHEDULE_KEY", "PAYMENTS_KEY"].some((name) => process.env[`TAKEBACK_${name}`]);

/** The app runs on a throwaway copy of its data, for a check or for the agent. */
export const isScratch = Boolean(process.env.TAKEBACK_SCRATCH);

/** The app's address, for links that are sent to people. A request's `Host` is the sender's to choose. */
export function originOf(c: Context): string {
  const named = isInTakeback ? c.req.header("takeback-origin") : process.env.APP_URL;
  if (!named && !isInTakeback && import.meta.env.PROD) throw new Error("Set APP_URL to the app's address.");
  return new URL(named ?? c.req.url).origin;
}

/** Other apps on the same domain are same-site, so their pages' requests carry this app's cookies too. */
export function isFromAnotherSite(c: Context): boolean {
  const origin = c.req.header("origin");
  if (!origin || origin === originOf(c)) return false;
  return !URL.canParse(origin) || new URL(origin).host !== (c.req.header("x-forwarded-host") ?? c.req.header("host"));
}

function bearsKey(c: Context, key?: string): boolean {
  const digest = (text = "") => createHash("sha256").update(text).digest();
  return Boolean(key) && timingSafeEqual(digest(c.req.header("authorization")), digest(`Bearer ${key}`));
}

/** Guards a route that only Takeback's own panels call. A clone has no such variable, and so refuses everybody. */
export function onlyWithKey(variable: string): MiddlewareHandler {
  return (c, next) => (bearsKey(c, process.env[variable]) ? next() : refuse(403, "Only Takeback may call this."));
}

/** Whether the request bears the key that only the app's schedules have. On a throwaway copy, `test` will do. */
export const isFromSchedule = (c: Context) =>
  bearsKey(c, process.env.TAKEBACK_SCHEDULE_KEY ?? process.env.SCHEDULE_KEY) || (isScratch && bearsKey(c, "test"));
