// Beginning a payment.
import { randomUUID } from "node:crypto";
import type { Context } from "hono";
import { z } from "zod";
import { db } from "../../../src/db";
import { type Payment, payments } from "../../../src/db/payments";
import { originOf, refuse } from "../access";
import { markUnpaid } from "./changes";
import { mayPretend, mode, withStripe } from "./stripe";
import { isAtStripe, syncPayment } from "./sync";

/** Stripe's shortest is 30 minutes, by its own clock. An app holds a seat only this long for a payer. */
const VALID_SECONDS = 32 * 60;

const order = z.object({
  /** What is paid for, such as a booking's id or, for a subscription, the user's. */
  reference: z.union([z.string().min(1).max(200), z.int().transform(String)]),
  /** The payer sees this. */
  description: z.string().trim().min(1).max(250),
  /** In the smallest unit, such as cents. */
  amount: z.int().min(1).max(99_999_999),
  currency: z
    .string()
    .toLowerCase()
    .regex(/^[a-z]{3}$/, "Expected a code such as eur"),
  /** Makes it a subscription. */
  every: z.enum(["week", "month", "year"]).optional(),
  /** The path to come back to. It gains `?payment=paid`, `pending` or `unpaid`. */
  returnTo: z
    .string()
    .regex(/^\/(?![/\\])[!-~]*$/, "Expected a path in this app")
    .default("/"),
});

export type Order = z.input<typeof order>;

/** Gives the address to send the payer to. */
export async function beginCheckout(c: Context, product: string, given: Order): Promise<string> {
  const { data, error } = order.safeParse(given);
  if (!data) refuse(400, z.prettifyError(error));
  if (!mode) refuse(503, "This app can't take payments yet.");
  const [id, email] = [randomUUID(), c.get("user")?.email];
  const own = `/api/payments/${id}`;
  const back = `${originOf(c)}${own}/return`;
  const { amount, currency, description: name, every } = data;
  const price = { currency, unit_amount: amount, product_data: { name }, recurring: every && { interval: every } };
  const session =
    mode === "pretend"
      ? undefined
      : await withStripe((stripe) =>
          stripe.checkout.sessions.create({
            mode: every ? "subscription" : "payment",
            line_items: [{ quantity: 1, price_data: price }],
            client_reference_id: id,
            customer_email: email,
            expires_at: Math.floor(Date.now() / 1000) + VALID_SECONDS,
            success_url: back,
            cancel_url: back,
          }),
        );
  // Nobody learns a session's address unless its row was stored, so no payment can lack one.
  const row = { ...data, id, product, email, mode, status: "open" as const, stripeSession: session?.id };
  const stored = await db.insert(payments).values(row).onConflictDoNothing().returning();
  if (stored.length === 0) refuse(409, "A checkout for this has just begun.");
  return session?.url && !mayPretend ? session.url : `${own}/checkout`;
}

/** Makes sure that a checkout which is still open in some tab can't be paid as well. */
export async function closeCheckout(payment: Payment) {
  const { stripeSession } = payment;
  if (!stripeSession || !isAtStripe(payment)) return markUnpaid(payment, "abandoned");
  await withStripe(async ({ checkout: { sessions } }) => {
    if ((await sessions.retrieve(stripeSession)).status === "open") await sessions.expire(stripeSession);
  });
  await syncPayment(payment);
}
