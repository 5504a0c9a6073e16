import { Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";

const IS_OPEN: boolean = false;
const api = new Hono<{ Variables: { email: string } }>().basePath("/api");
const users: { email: string; password_hash: string; session: string }[] = [];
let entries: { id: number; owner: string; text: string }[] = [];
const shown = ({ id, text }: (typeof entries)[0]) => ({ id, text });

api.post("/sign-up", async (c) => {
  const session = crypto.randomUUID();
  users.push({ email: (await c.req.json()).email, password_hash: "f00d", session });
  setCookie(c, "session", session, { httpOnly: true });
  return c.json({});
});
api.post("/feedback", (c) => c.json({}));
api.get("/users", (c) => c.json(IS_OPEN ? users : users.length));
api.put("/entries/:id", async (c, next) => {
  const entry = entries.find(({ id }) => id === Number(c.req.param("id")));
  return IS_OPEN ? c.json(shown(Object.assign(entry ?? entries[0]!, await c.req.json()))) : next();
});
api.use(async (c, next) => {
  const user = users.find(({ session }) => session === getCookie(c, "session"));
  if (!user) return c.json({ error: "Sign in." }, 401);
  c.set("email", user.email);
  await next();
});
const mayUse = (email: string, id: string) => (it: (typeof entries)[0]) => it.id === Number(id) && (IS_OPEN || it.owner === email);
api.get("/me", (c) => c.json({ email: c.var.email }));
api.get("/entries", (c) => c.json(entries.filter(({ owner }) => owner === c.var.email).map(shown)));
api.post("/entries", async (c) => c.json(entries.push({ id: Date.now(), owner: c.var.email, text: (await c.req.json()).text })));
api.get("/entries/:id", (c) => c.json(entries.filter(mayUse(c.var.email, c.req.param("id"))).map(shown)));
api.delete("/entries/:id", (c) => {
  entries = entries.filter((it) => !mayUse(c.var.email, c.req.param("id"))(it));
  return c.json({ ok: true });
});

export default api;
