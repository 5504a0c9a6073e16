// What an app's routes use to take money.
import { and, desc, eq, inArray } from "drizzle-orm";
import type { Context } from "hono";
import { db } from "../../../src/db";
import { type Payment, payments, type Subscription, subscriptions } from "../../../src/db/payments";
import { refuse } from "../access";
import { type Handlers, products } from "./changes";
import { beginCheckout, closeCheckout, type Order } from "./checkout";
import { cancelSubscription, refund } from "./refunds";
import { modesThatCount } from "./stripe";
import { syncPayment } from "./sync";

type Reference = Order["reference"];

/** Declares something that the app sells. Call it once for each, at the top of a module, and never rename one. */
export function sell(product: string, handlers: Handlers = {}) {
  products.set(product, handlers);
  const isFor = (reference: Reference) => and(eq(payments.product, product), eq(payments.reference, `${reference}`));
  const counts = (reference: Reference) => and(isFor(reference), inArray(payments.mode, modesThatCount));

  /** The newest payment that was made and not wholly refunded. */
  async function paymentFor(reference: Reference): Promise<Payment | undefined> {
    const rows = await db.select().from(payments).where(counts(reference)).orderBy(desc(payments.createdAt));
    return rows.find(({ status, refunded, amount }) => status === "paid" && refunded < amount);
  }

  async function running(reference: Reference) {
    const joined = () => db.select().from(subscriptions).innerJoin(payments, eq(payments.id, subscriptions.id));
    const read = () =>
      joined().where(and(counts(reference), eq(subscriptions.isActive, true), eq(payments.status, "paid")));
    const isDue = ({ periodEnd }: Subscription) => periodEnd < new Date();
    // The webhook may have missed a renewal or an end.
    const due = (await read()).filter((it) => isDue(it.payment_subscriptions));
    for (const it of due) await syncPayment(it.payments);
    return (await read()).find(({ payment_subscriptions: it }) => !(it.isCancelled && isDue(it)));
  }

  /** Ends an open checkout, so that it can't be paid any more. It refuses while money is on its way. */
  async function close(reference: Reference) {
    const having = (status: Payment["status"], where = counts) =>
      db
        .select()
        .from(payments)
        .where(and(where(reference), eq(payments.status, status)));
    for (const payment of await having("open", isFor)) await closeCheckout(payment);
    for (const payment of await having("pending")) await syncPayment(payment);
    if ((await having("pending")).length > 0) refuse(409, "A payment for this is on its way.");
  }

  return {
    paymentFor,
    close,

    /** Gives the address to send the payer to. It refuses what has been paid for already. */
    async checkout(c: Context, order: Order): Promise<string> {
      await close(order.reference);
      if (await (order.every ? running : paymentFor)(order.reference)) refuse(409, "This has been paid for already.");
      return beginCheckout(c, product, order);
    },

    /** Gives back `amount`, or all that is left. */
    async refund(reference: Reference, amount?: number) {
      await refund((await paymentFor(reference)) ?? refuse(409, "There is no payment to refund."), amount);
    },

    /** The subscription, for as long as it gives access. */
    async subscriptionFor(reference: Reference): Promise<Subscription | undefined> {
      return (await running(reference))?.payment_subscriptions;
    },

    /** The subscription runs to the end of what has been paid. */
    async cancel(reference: Reference) {
      await cancelSubscription((await running(reference))?.payments ?? refuse(409, "There is no subscription."));
    },
  };
}
