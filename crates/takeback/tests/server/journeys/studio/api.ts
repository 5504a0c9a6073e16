import { sql } from "drizzle-orm";
import { Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { db } from "../src/db";

const api = new Hono().basePath("/api");
const rows = async (query: ReturnType<typeof sql>) => (await db.execute(query)).rows;
const member = async (token = "") => (await rows(sql`select name from members where token = ${token}`))[0]?.name;

api.post("/join", async (c) => {
  const token = crypto.randomUUID();
  await rows(sql`insert into members values (${await c.req.text()}, ${token})`);
  setCookie(c, "session", token, { httpOnly: true });
  return c.json({});
});
api.get("/classes", async (c) => {
  await new Promise((resolve) => setTimeout(resolve, 150));
  return c.json({ me: await member(getCookie(c, "session")), classes: await rows(sql`table classes order by title`) });
});
api.post("/book/:title", async (c) => {
  const name = await member(getCookie(c, "session"));
  await rows(sql`update classes set booked_by = ${name} where title = ${c.req.param("title")}`);
  return c.json({});
});

setInterval(() => rows(sql`insert into beats default values`).catch(() => {}), 500);

export default api;
