// Where payers and Stripe come to. A payment's id is random, and is all that a payer needs.
import { eq } from "drizzle-orm";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { db } from "../../../src/db";
import { type Payment, payments } from "../../../src/db/payments";
import { open, originOf, refuse } from "../access";
import { markPaid, saveSubscription } from "./changes";
import { linkToStripe, testCheckout } from "./pages";
import { panel } from "./panel";
import { loadStripe, mayPretend, withStripe } from "./stripe";
import { isAtStripe, syncEvent, syncPayment } from "./sync";

const ID = ":id{[0-9a-f-]{36}}";
const DAYS = { week: 7, month: 30, year: 365 };

async function find(id: string): Promise<Payment> {
  const [payment] = await db.select().from(payments).where(eq(payments.id, id));
  return payment ?? refuse(404, "There is no such payment.");
}

async function outcomeOf(payment: Payment): Promise<"paid" | "pending" | "unpaid"> {
  try {
    if (payment.status !== "paid") await syncPayment(payment);
  } catch (error) {
    // The money may have been taken, so the payer must not be asked again. The webhook will settle it.
    console.error(error);
    return "pending";
  }
  const { status } = await find(payment.id);
  return status === "paid" || status === "pending" ? status : "unpaid";
}

const routes = new Hono().basePath("/api/payments");

routes.route("/panel", panel);

routes.post("/webhook", open, bodyLimit({ maxSize: 1 << 20 }), async (c) => {
  const secret = process.env.STRIPE_WEBHOOK_SECRET ?? refuse(403, "This app has no STRIPE_WEBHOOK_SECRET.");
  const event = await (await loadStripe()).webhooks
    .constructEventAsync(await c.req.text(), c.req.header("stripe-signature") ?? "", secret)
    .catch(() => refuse(400, "The signature is wrong or too old. Check STRIPE_WEBHOOK_SECRET."));
  await syncEvent(event);
  return c.json({});
});

routes.get(`/${ID}/return`, open, async (c) => {
  const payment = await find(c.req.param("id"));
  const back = new URL(payment.returnTo, originOf(c));
  back.searchParams.set("payment", await outcomeOf(payment));
  return c.redirect(back.href, 303);
});

if (mayPretend) {
  routes.get(`/${ID}/checkout`, open, async (c) => {
    const payment = await find(c.req.param("id"));
    const { status, mode, stripeSession } = payment;
    if (status === "open" && mode === "pretend") return c.html(testCheckout(payment));
    if (!stripeSession || !isAtStripe(payment)) return c.redirect("return", 303);
    const { url } = await withStripe((stripe) => stripe.checkout.sessions.retrieve(stripeSession));
    return url ? c.html(linkToStripe(payment, url)) : c.redirect("return", 303);
  });

  routes.post(`/${ID}/checkout`, open, async (c) => {
    const payment = await find(c.req.param("id"));
    const { id, status, mode, every } = payment;
    if (status === "open" && mode === "pretend") {
      const periodEnd = every && new Date(Date.now() + DAYS[every] * 86_400_000);
      if (periodEnd)
        await saveSubscription({ id, periodEnd, isActive: true, isCancelled: false, stripeSubscription: null });
      await markPaid(payment);
    }
    return c.redirect("return", 303);
  });
}

export default routes;
