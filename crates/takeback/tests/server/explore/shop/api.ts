import { Hono } from "hono";

const api = new Hono().basePath("/api");
const orders: number[] = [];

api.post("/orders", (c) => c.json(orders.push(1)));
api.get("/orders/:id", (c) => c.notFound());
api.post("/tell", async (c) => c.json((await fetch("https://chat.invalid/hook", { method: "POST" })).ok));

export default api;
