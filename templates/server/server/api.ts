import { Hono } from "hono";

/** The server's routes. The page calls them with `fetch("/api/…")`. */
const api = new Hono().basePath("/api");

api.get("/health", (c) => c.json({ ok: true }));

export default api;
