import { Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";

const products = [
  { id: "green", name: "Green tea", cents: 800, origin: "Shizuoka" },
  { id: "black", name: "Black tea", cents: 650, origin: "Assam" },
  { id: "mint", name: "Mint tea", cents: 500, origin: "Meknes" },
];
export type Product = (typeof products)[number];
export type Cart = ReturnType<typeof priced>;
type Counts = Map<string, number>;

const carts = new Map<string, Counts>();
const orders: { name: string; street: string; cart: Cart }[] = [];
const zones: Record<string, { days: number }> = { city: { days: 1 }, country: { days: 3 }, islands: { days: 6 } };
const api = new Hono<{ Variables: { counts: Counts } }>().basePath("/api");

function priced(counts: Counts) {
  const lines = products.map((p) => ({ ...p, count: counts.get(p.id) ?? 0 })).filter((line) => line.count > 0);
  return { lines, total: lines.reduce((sum, line) => sum + line.cents * line.count, 0) };
}

api.get("/products", (c) => c.json(products));
api.get("/delivery/:zone", (c) => {
  const zone = c.req.param("zone");
  if (!Object.hasOwn(zones, zone)) return c.json({ error: "We do not deliver there." }, 400);
  return c.json({ text: `Working days until it arrives: ${zones[zone].days}` });
});
api.use("/cart/*", async (c, next) => {
  const id = getCookie(c, "cart") ?? crypto.randomUUID();
  const counts = carts.get(id) ?? new Map();
  carts.set(id, counts);
  if (c.req.method !== "GET") setCookie(c, "cart", id, { httpOnly: true, sameSite: "Lax" });
  c.set("counts", counts);
  await next();
});
api.get("/cart", (c) => c.json(priced(c.var.counts)));
api.post("/cart/items/:id", (c) => {
  const id = c.req.param("id");
  c.var.counts.set(id, (c.var.counts.get(id) ?? 0) + 1);
  return c.json(priced(c.var.counts));
});
api.delete("/cart/items/:id", (c) => {
  c.var.counts.delete(c.req.param("id"));
  return c.json(priced(c.var.counts));
});
api.post("/cart/order", async (c) => {
  const { name, street } = await c.req.json();
  const cart = priced(c.var.counts);
  if (!name || !street || !cart.lines.length) return c.json({ error: "An order needs tea and an address." }, 400);
  orders.push({ name, street, cart });
  c.var.counts.clear();
  return c.json(priced(c.var.counts), 201);
});

export default api;
