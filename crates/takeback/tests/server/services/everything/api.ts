import { upgradeWebSocket } from "@hono/node-server";
import { Hono } from "hono";
import { open, userOf } from "./services/access";
import { ask } from "./services/ai";
import { receiveFile } from "./services/files/upload";
import { sell } from "./services/payments/sell";

const mug = sell("mug");
const price = { description: "A mug", amount: 1500, currency: "eur" };

export default new Hono()
  .basePath("/api")
  .post("/upload", async (c) => c.json(await receiveFile(c, { types: ["text/*"], maxMb: 1 })))
  .post("/ask", async (c) => c.text(await ask(c, { prompt: "Which clay?" })))
  .post("/mug", async (c) => c.text(await mug.checkout(c, { ...price, reference: userOf(c).id })))
  .post("/tick", (c) => c.text("ticked"))
  .get("/echo", open, upgradeWebSocket(() => ({ onMessage: ({ data }, socket) => socket.send(`${data}!`) })));
