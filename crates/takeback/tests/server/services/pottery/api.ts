import { zValidator } from "@hono/zod-validator";
import { count, eq } from "drizzle-orm";
import { Hono } from "hono";
import { z } from "zod";
import { db } from "../src/db";
import { users } from "../src/db/accounts";
import { bookings, classes } from "../src/db/schema";
import { sendMail } from "./mail";
import { onlyFor, open, originOf, userOf } from "./services/access";
import { receiveFile } from "./services/files/upload";

const api = new Hono().basePath("/api");

api.get("/classes", open, async (c) => {
  const columns = { id: classes.id, title: classes.title, photo: classes.photo, booked: count(bookings.id) };
  const joined = db.select(columns).from(classes).leftJoin(bookings, eq(bookings.classId, classes.id));
  return c.json(await joined.groupBy(classes.id).orderBy(classes.id));
});

api.post("/classes", onlyFor("admin"), zValidator("json", z.object({ title: z.string().min(3) })), async (c) => {
  return c.json(await db.insert(classes).values(c.req.valid("json")).returning());
});

api.post("/classes/:id/photo", onlyFor("admin"), async (c) => {
  const file = await receiveFile(c, { types: ["image/*"], maxMb: 1, isPublic: true });
  const isThisClass = eq(classes.id, Number(c.req.param("id")));
  await db.update(classes).set({ photo: file.id }).where(isThisClass);
  return c.json(file);
});

api.post("/classes/:id/bookings", async (c) => {
  const booking = { classId: Number(c.req.param("id")), userId: userOf(c).id };
  return c.json(await db.insert(bookings).values(booking).onConflictDoNothing().returning());
});

api.post("/remind", async (c) => {
  const due = await db.select().from(bookings).innerJoin(users, eq(users.id, bookings.userId));
  for (const { bookings: booking, auth_users: user } of due) {
    await sendMail({ to: user.email, subject: "See you tomorrow", text: originOf(c), key: `remind ${booking.id}` });
  }
  return c.text(`Reminded ${due.length}`);
});

export default api;
