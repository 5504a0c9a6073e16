import { sql } from "drizzle-orm";
import { Hono } from "hono";
import { sell } from "./services/payments/sell";

const handlers = {
  onPaid: (payment, tx) => tx.execute(sql`insert into log (line) values (${`paid ${payment.reference}`})`),
  onRefunded: (payment, tx) => tx.execute(sql`insert into log (line) values (${`refunded ${payment.refunded}`})`),
} satisfies Parameters<typeof sell>[1];
const [mug, plan] = [sell("mug", handlers), sell("plan", handlers)];
const price = { description: "A <b>mug</b>", amount: 1500, currency: "eur", returnTo: "/thanks" };

export default new Hono()
  .basePath("/api")
  .post("/mug", async (c) => c.text(await mug.checkout(c, { ...price, ...(await c.req.json()) })))
  .post("/mug/refund", async (c) => {
    const { reference, amount } = await c.req.json();
    await mug.refund(reference, amount);
    return c.text("ok");
  })
  .post("/plan", async (c) => c.text(await plan.checkout(c, { ...price, reference: "ada", every: "month" })))
  .get("/plan", async (c) => c.json((await plan.subscriptionFor("ada")) ?? null));
