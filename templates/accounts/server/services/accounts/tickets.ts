// Two ways in that need no password. Neither is open to a stranger.
import { randomUUID } from "node:crypto";
import type { BetterAuthPlugin, GenericEndpointContext } from "better-auth";
import { createAuthEndpoint } from "better-auth/api";
import { deleteSessionCookie, setSessionCookie } from "better-auth/cookies";
import { z } from "zod";
import { db } from "../../../src/db";
import { users } from "../../../src/db/accounts";
import { isScratch } from "../access";

/** Signs the browser in as this user, or else out, and opens the app. */
async function become(ctx: GenericEndpointContext, id: string): Promise<never> {
  const user = await ctx.context.internalAdapter.findUserById(id);
  if (user) await setSessionCookie(ctx, { user, session: await ctx.context.internalAdapter.createSession(id) });
  else deleteSessionCookie(ctx);
  throw ctx.redirect("/");
}

/** A ticket is a row that names a user. Only somebody who can write to the database can make one. */
const useTicket = createAuthEndpoint(
  "/ticket",
  { method: "GET", query: z.object({ code: z.string() }) },
  async (ctx) => {
    const ticket = await ctx.context.internalAdapter.consumeVerificationValue(`ticket:${ctx.query.code}`);
    if (ticket && ticket.expiresAt > new Date()) return become(ctx, ticket.value);
    throw ctx.redirect("/");
  },
);

/** A new account with any role, for journeys. It is offered only on a throwaway copy of the data. */
const useTestAccount = createAuthEndpoint(
  "/test-account",
  { method: "GET", query: z.object({ role: z.string() }) },
  async (ctx) => {
    if (!isScratch) throw ctx.error("NOT_FOUND");
    const [id, { role }] = [randomUUID(), ctx.query];
    const email = `${id.slice(0, 8)}@example.com`;
    await db.insert(users).values({ id, role, email, name: `Test ${role}`, emailVerified: true });
    return become(ctx, id);
  },
);

export const tickets = { id: "tickets", endpoints: { useTicket, useTestAccount } } satisfies BetterAuthPlugin;
