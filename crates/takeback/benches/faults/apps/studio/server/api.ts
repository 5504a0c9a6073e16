import { randomUUID, scryptSync } from "node:crypto";
import { and, eq, lt, sql } from "drizzle-orm";
import { Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { db } from "../src/db";
import { bookings, classes, sessions, users } from "../src/db/schema";

export type User = { id: number; email: string; role: string };
const api = new Hono<{ Variables: { user: User } }>().basePath("/api");
const hash = (password: string, salt: string) => `${salt}:${scryptSync(password, salt, 32).toString("hex")}`;

// Kept on globalThis, so that a reload of this file leaves one timer.
const timers = globalThis as { sweep?: ReturnType<typeof setInterval> };
const sweep = () => db.delete(sessions).where(lt(sessions.expires, new Date()));
clearInterval(timers.sweep);
timers.sweep = setInterval(() => sweep().catch(() => {}), 2000);

api.use(async (c, next) => {
  const [user] = await db
    .select({ id: users.id, email: users.email, role: users.role })
    .from(sessions)
    .innerJoin(users, eq(users.id, sessions.userId))
    .where(eq(sessions.token, getCookie(c, "session") ?? ""));
  c.set("user", user);
  if (c.req.path.startsWith("/api/bookings") && !user) return c.json({ error: "Sign in first." }, 401);
  if (c.req.path.startsWith("/api/admin") && user?.role !== "admin") return c.json({ error: "Staff only." }, 403);
  await next();
});
api.get("/me", (c) => c.json(c.var.user ?? null));
api.post("/session", async (c) => {
  const { email, password, join } = await c.req.json();
  if (typeof email !== "string" || typeof password !== "string") return c.json({ error: "Fill in both fields." }, 400);
  if (join)
    await db
      .insert(users)
      .values({ email, password: hash(password, randomUUID()) })
      .onConflictDoNothing();
  const [user] = await db.select().from(users).where(eq(users.email, email));
  if (!user || hash(password, user.password.split(":")[0]) !== user.password)
    return c.json({ error: "Wrong email or password." }, 401);
  const token = randomUUID();
  await db.insert(sessions).values({ token, userId: user.id, expires: new Date(Date.now() + 86_400_000) });
  setCookie(c, "session", token, { httpOnly: true, sameSite: "Lax" });
  return c.json({});
});
api.delete("/session", async (c) => {
  await db.delete(sessions).where(eq(sessions.token, deleteCookie(c, "session") ?? ""));
  return c.json({});
});
api.get("/classes", async (c) => c.json(await db.select().from(classes).orderBy(classes.id)));
api.get("/bookings", async (c) => {
  const mine = sql`id in (select class_id from bookings where user_id = ${c.var.user.id})`;
  return c.json(await db.select().from(classes).where(mine));
});
api.put("/bookings/:id{[0-9]+}", async (c) => {
  await db
    .insert(bookings)
    .values({ userId: c.var.user.id, classId: Number(c.req.param("id")) })
    .onConflictDoNothing();
  return c.json({});
});
api.delete("/bookings/:id{[0-9]+}", async (c) => {
  const id = Number(c.req.param("id"));
  await db.delete(bookings).where(and(eq(bookings.userId, c.var.user.id), eq(bookings.classId, id)));
  return c.json({});
});
api.post("/admin/classes", async (c) => {
  const { title, day } = await c.req.json();
  if (![title, day].every((v) => typeof v === "string" && v.trim()))
    return c.json({ error: "Give a title and a day." }, 400);
  await db.insert(classes).values({ title, day });
  return c.json({});
});
api.get("/admin/attendance", async (c) => {
  const { rows } = await db.execute(sql`select c.id, c.title, array_agg(u.email) as emails
    from classes c join bookings b on b.class_id = c.id join users u on u.id = b.user_id group by c.id`);
  return c.json(rows);
});

export default api;
