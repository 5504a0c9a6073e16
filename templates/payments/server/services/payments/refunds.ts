// Giving money back, and ending subscriptions.
import { eq } from "drizzle-orm";
import { db } from "../../../src/db";
import { type Payment, subscriptions } from "../../../src/db/payments";
import { isScratch, refuse } from "../access";
import { markRefunded } from "./changes";
import { withStripe } from "./stripe";
import { isAtStripe, syncPayment } from "./sync";

/** Whether to change the row alone. It refuses a payment that Stripe has, but that this key can't reach. */
function isOnlyARow(payment: Payment): boolean {
  if (isScratch || payment.mode === "pretend") return true;
  if (!isAtStripe(payment)) refuse(409, `That was paid with a ${payment.mode} key, which the app no longer has.`);
  return false;
}

/** Gives back `amount`, or all that is left. */
export async function refund(payment: Payment, amount = payment.amount - payment.refunded) {
  const [{ stripePayment }, refunded] = [payment, payment.refunded + amount];
  if (payment.status !== "paid") refuse(409, "That has not been paid.");
  if (payment.refunded === payment.amount) refuse(409, "That has been refunded already.");
  if (!Number.isInteger(amount) || amount < 1 || refunded > payment.amount) {
    refuse(400, "A refund must be more than nothing, and no more than is left of the payment.");
  }
  if (isOnlyARow(payment)) return markRefunded(payment, refunded);
  if (!stripePayment) refuse(409, "That was not paid through Stripe's checkout. Refund it at Stripe.");
  // With this key, a double click and a retry after a lost answer make one refund.
  const idempotencyKey = `refund-${stripePayment}-${payment.refunded}-${refunded}`;
  await withStripe((stripe) => stripe.refunds.create({ payment_intent: stripePayment, amount }, { idempotencyKey }));
  await syncPayment(payment);
}

/** The subscription that this payment began runs to the end of what has been paid, and is not renewed. */
export async function cancelSubscription(first: Payment) {
  const isIt = eq(subscriptions.id, first.id);
  const [subscription] = await db.select().from(subscriptions).where(isIt);
  if (!subscription) refuse(404, "There is no such subscription.");
  if (isOnlyARow(first)) return void (await db.update(subscriptions).set({ isCancelled: true }).where(isIt));
  const id = subscription.stripeSubscription ?? "";
  await withStripe((stripe) => stripe.subscriptions.update(id, { cancel_at_period_end: true }));
  await syncPayment(first);
}
