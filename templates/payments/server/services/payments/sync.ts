// Brings rows up to date with Stripe. An event or a returning payer says only where to look, since events come late,
// twice and out of order, and anybody can open a link.
import { eq } from "drizzle-orm";
import type Stripe from "stripe";
import { db } from "../../../src/db";
import { type Payment, payments, subscriptions } from "../../../src/db/payments";
import { markPaid, markRefunded, markUnpaid, saveSubscription } from "./changes";
import { mode, withStripe } from "./stripe";

const idOf = (thing?: string | { id: string } | null) => (typeof thing === "string" ? thing : thing?.id);

/** Whether the app's present key can see this payment. */
export const isAtStripe = (payment: Payment) => payment.mode === mode && mode !== "pretend";

export async function syncPayment(payment: Payment) {
  const { stripeSession, stripePayment } = payment;
  if (!isAtStripe(payment)) return;
  await withStripe(async (stripe) => {
    if (stripeSession) await syncSession(stripe, payment, stripeSession);
    else if (stripePayment) await syncRefunds(stripe, payment, stripePayment);
  });
}

/** Other apps may share the Stripe account, so an event about something unknown is no error. */
export async function syncEvent({ data: { object } }: Stripe.Event) {
  const payment = await paymentNamedBy(object as Named);
  if (payment) await syncPayment(payment);
}

type Named = Stripe.Checkout.Session | Stripe.Charge | Stripe.Subscription | Stripe.Invoice;

async function paymentNamedBy(object: Named): Promise<Payment | undefined> {
  switch (object.object) {
    case "checkout.session":
      return (await db.select().from(payments).where(eq(payments.stripeSession, object.id)))[0];
    case "charge":
      return (
        await db
          .select()
          .from(payments)
          .where(eq(payments.stripePayment, idOf(object.payment_intent) ?? ""))
      )[0];
    case "subscription":
      return firstPaymentOf(object.id);
    case "invoice": {
      // An event has the shape of the account's API version, whereas an answer has that of this package.
      const { parent } = await withStripe((stripe) => stripe.invoices.retrieve(object.id));
      return firstPaymentOf(idOf(parent?.subscription_details?.subscription));
    }
  }
}

async function firstPaymentOf(stripeSubscription = "") {
  const joined = db.select().from(subscriptions).innerJoin(payments, eq(payments.id, subscriptions.id));
  return (await joined.where(eq(subscriptions.stripeSubscription, stripeSubscription)))[0]?.payments;
}

async function syncSession(stripe: Stripe, payment: Payment, id: string) {
  const session = await stripe.checkout.sessions.retrieve(id, { expand: ["payment_intent"] });
  if (session.status === "expired") return markUnpaid(payment, "abandoned");
  if (session.status !== "complete") return;
  const [email, subscription] = [session.customer_details?.email ?? payment.email, idOf(session.subscription)];
  if (subscription) return syncSubscription(stripe, { ...payment, email }, subscription);
  const intent = session.payment_intent as Stripe.PaymentIntent;
  if (session.payment_status === "unpaid") {
    const hasFailed = ["requires_payment_method", "canceled"].includes(intent.status);
    return markUnpaid(payment, hasFailed ? "abandoned" : "pending");
  }
  await markPaid(payment, { email, stripePayment: intent.id });
  await syncRefunds(stripe, payment, intent.id);
}

async function syncRefunds(stripe: Stripe, payment: Payment, intent: string) {
  const { latest_charge } = await stripe.paymentIntents.retrieve(intent, { expand: ["latest_charge"] });
  await markRefunded(payment, (latest_charge as Stripe.Charge | null)?.amount_refunded ?? 0);
}

async function syncSubscription(stripe: Stripe, first: Payment, id: string) {
  const { status, items, cancel_at, cancel_at_period_end } = await stripe.subscriptions.retrieve(id);
  // Stripe goes on trying a card that is past due, and ends the subscription when it gives up.
  const isActive = ["active", "trialing", "past_due"].includes(status);
  await saveSubscription({
    id: first.id,
    isActive,
    periodEnd: new Date(items.data[0].current_period_end * 1000),
    isCancelled: cancel_at_period_end || cancel_at !== null,
    stripeSubscription: id,
  });
  const paid = await stripe.invoices.list({ subscription: id, status: "paid", limit: 100, expand: ["data.payments"] });
  if (paid.data.length === 0) await markUnpaid(first, isActive || status === "incomplete" ? "pending" : "abandoned");
  for (const invoice of paid.data.reverse()) {
    const intent = idOf(invoice.payments?.data.find((it) => it.status === "paid")?.payment.payment_intent);
    const isFirst = invoice.billing_reason === "subscription_create";
    const payment = isFirst ? first : await renewalOf(first, invoice);
    // A refund of a renewal comes as an event of its own, which leads to that row.
    const mayHaveRefunds = isFirst || payment.status !== "paid";
    await markPaid(payment, { email: first.email, stripePayment: intent });
    if (intent && mayHaveRefunds) await syncRefunds(stripe, payment, intent);
  }
}

async function renewalOf(first: Payment, { id, amount_paid: amount, created }: Stripe.Invoice): Promise<Payment> {
  const own = {
    id,
    amount,
    createdAt: new Date(created * 1000),
    refunded: 0,
    stripeSession: null,
    stripePayment: null,
  };
  await db
    .insert(payments)
    .values({ ...first, ...own, status: "pending" })
    .onConflictDoNothing();
  return (await db.select().from(payments).where(eq(payments.id, id)))[0];
}
