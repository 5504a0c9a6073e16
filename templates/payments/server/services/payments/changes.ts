// Each change of a payment, with what the app does about it. Both are one transaction, and the change is made only if
// the row has not had it yet. So the app acts once, however often and in whatever order the news arrives.
import { and, eq, inArray, lt, ne } from "drizzle-orm";
import { db } from "../../../src/db";
import { type Payment, payments, type Subscription, subscriptions } from "../../../src/db/payments";
import { isScratch } from "../access";

type Transaction = Parameters<Parameters<typeof db.transaction>[0]>[0];

/** Write through `tx`. If a handler throws, nothing is kept, and it is called again with the next news. */
export interface Handlers {
  /** For a subscription, this is called for each renewal too. */
  onPaid?(payment: Payment, tx: Transaction): unknown;
  /** `payment.refunded` is the sum of its refunds so far. */
  onRefunded?(payment: Payment, tx: Transaction): unknown;
}

export const products = new Map<string, Handlers>();

function handlersOf({ product }: Payment): Handlers {
  const handlers = products.get(product);
  if (!handlers) throw new Error(`A payment is for "${product}", but the app no longer calls sell("${product}").`);
  return handlers;
}

/** Takeback lists real money among what no undo can take back. It counts each key once. */
async function enterInLedger({ mode }: Payment, kind: "charge" | "refund", key: string) {
  const url = process.env.TAKEBACK_PAYMENTS_URL;
  if (mode !== "live" || isScratch || !url) return;
  const response = await fetch(`${url}/ledger`, { method: "POST", body: JSON.stringify({ kind, key }) });
  if (!response.ok) throw new Error(`Takeback's ledger refused a ${kind}: ${await response.text()}`);
}

export async function markPaid(payment: Payment, details: Partial<Pick<Payment, "email" | "stripePayment">> = {}) {
  if (payment.status === "paid") return;
  if (details.stripePayment) await enterInLedger(payment, "charge", details.stripePayment);
  await db.transaction(async (tx) => {
    const isUnpaid = and(eq(payments.id, payment.id), ne(payments.status, "paid"));
    const [paid] = await tx
      .update(payments)
      .set({ ...details, status: "paid" })
      .where(isUnpaid)
      .returning();
    if (paid) await handlersOf(paid).onPaid?.(paid, tx);
  });
}

/** `refunded` is the sum of all its refunds. */
export async function markRefunded(payment: Payment, refunded: number) {
  await db.transaction(async (tx) => {
    const isBehind = and(eq(payments.id, payment.id), eq(payments.status, "paid"), lt(payments.refunded, refunded));
    const [changed] = await tx.update(payments).set({ refunded }).where(isBehind).returning();
    if (!changed) return;
    await enterInLedger(changed, "refund", `${changed.stripePayment}:${refunded}`);
    await handlersOf(changed).onRefunded?.(changed, tx);
  });
}

export async function markUnpaid({ id }: Payment, status: "pending" | "abandoned") {
  const isWaiting = and(eq(payments.id, id), inArray(payments.status, ["open", "pending"]));
  await db.update(payments).set({ status }).where(isWaiting);
}

export async function saveSubscription(subscription: Subscription) {
  await db
    .insert(subscriptions)
    .values(subscription)
    .onConflictDoUpdate({ target: subscriptions.id, set: subscription });
}
