import { randomUUID, scryptSync } from "node:crypto";
import { and, desc, eq, not } from "drizzle-orm";
import { Hono } from "hono";
import { db } from "../src/db";
import { notes, users } from "../src/db/schema";

const api = new Hono<{ Variables: { owner: number } }>().basePath("/api");
const hash = (password: string, salt: string) => `${salt}:${scryptSync(password, salt, 32).toString("hex")}`;
const filled = (value: unknown) => typeof value === "string" && value.trim() !== "";
const own = (owner: number, id: string) => and(eq(notes.ownerId, owner), eq(notes.id, Number(id)));

api.post("/token", async (c) => {
  const { email, password, fresh } = await c.req.json();
  if (!filled(email) || !filled(password)) return c.json({ error: "Fill in both fields." }, 400);
  if (fresh) {
    const account = { email, password: hash(password, randomUUID()), token: randomUUID() };
    const [made] = await db.insert(users).values(account).onConflictDoNothing().returning();
    if (!made) return c.json({ error: "That email has an account already." }, 409);
    await db.insert(notes).values({ ownerId: made.id, title: "Welcome", body: "Only you can read this." });
  }
  const [user] = await db.select().from(users).where(eq(users.email, email));
  const right = user && hash(password, user.password.split(":")[0]) === user.password;
  return right ? c.json({ token: user.token }) : c.json({ error: "Wrong email or password." }, 401);
});
api.use("/notes/*", async (c, next) => {
  const token = c.req.header("Authorization")?.replace("Bearer ", "") ?? "";
  const [user] = await db.select().from(users).where(eq(users.token, token));
  if (!user) return c.json({ error: "Sign in again." }, 401);
  c.set("owner", user.id);
  await next();
});
api.get("/notes", async (c) => {
  const mine = db.select().from(notes).where(eq(notes.ownerId, c.var.owner));
  return c.json(await mine.orderBy(desc(notes.pinned), desc(notes.id)));
});
api.post("/notes", async (c) => {
  const { title } = await c.req.json();
  if (!filled(title)) return c.json({ error: "Give the note a title." }, 400);
  return c.json(await db.insert(notes).values({ ownerId: c.var.owner, title }).returning(), 201);
});
api.put("/notes/:id{[0-9]+}", async (c) => {
  const { body } = await c.req.json();
  if (typeof body !== "string") return c.json({ error: "Send the text." }, 400);
  return c.json(
    await db
      .update(notes)
      .set({ body })
      .where(own(c.var.owner, c.req.param("id")))
      .returning(),
  );
});
api.post("/notes/:id{[0-9]+}/pin", async (c) => {
  const flipped = db.update(notes).set({ pinned: not(notes.pinned) });
  return c.json(await flipped.where(own(c.var.owner, c.req.param("id"))).returning());
});
api.delete("/notes/:id{[0-9]+}", async (c) => {
  return c.json(
    await db
      .delete(notes)
      .where(own(c.var.owner, c.req.param("id")))
      .returning(),
  );
});

export default api;
