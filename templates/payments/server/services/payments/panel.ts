// What Takeback's Payments panel calls.
import { desc, eq, ne } from "drizzle-orm";
import { Hono } from "hono";
import { db } from "../../../src/db";
import { type Payment, payments, subscriptions } from "../../../src/db/payments";
import { formatMoney } from "../../../src/kit/money";
import { onlyWithKey, open, originOf, refuse } from "../access";
import { cancelSubscription, refund } from "./refunds";
import { mode } from "./stripe";
import { syncPayment } from "./sync";

const LISTED = 200;

const actions: Record<string, (payment: Payment) => Promise<void>> = {
  refund,
  cancel: cancelSubscription,
  check: syncPayment,
};

export const panel = new Hono();

panel.use(open, onlyWithKey("TAKEBACK_PAYMENTS_KEY"));

panel.get("/", async (c) => {
  const rows = await db
    .select()
    .from(payments)
    .leftJoin(subscriptions, eq(subscriptions.id, payments.id))
    .where(ne(payments.status, "abandoned"))
    .orderBy(desc(payments.createdAt))
    .limit(LISTED);
  return c.json({
    mode,
    webhook_url: `${originOf(c)}/api/payments/webhook`,
    has_webhook_secret: Boolean(process.env.STRIPE_WEBHOOK_SECRET),
    payments: rows.map(({ payments: it, payment_subscriptions: subscription }) => ({
      id: it.id,
      created_at: it.createdAt,
      description: it.description,
      email: it.email,
      mode: it.mode,
      status: it.status === "paid" && it.refunded > 0 && it.refunded >= it.amount ? "refunded" : it.status,
      amount: formatMoney(it.amount, it.currency),
      refunded: it.refunded > 0 ? formatMoney(it.refunded, it.currency) : null,
      renews_at: subscription?.isActive && !subscription.isCancelled ? subscription.periodEnd : null,
    })),
  });
});

panel.post("/:id/:action{(?:refund|cancel|check)}", async (c) => {
  const [payment] = await db
    .select()
    .from(payments)
    .where(eq(payments.id, c.req.param("id")));
  await actions[c.req.param("action")](payment ?? refuse(404, "There is no such payment."));
  return c.json({});
});
