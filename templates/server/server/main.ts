// The app in production: `npm run build`, then `npm start`.
import { fileURLToPath } from "node:url";
import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import api, { upgrade } from "./with-services";

const root = fileURLToPath(new URL("../client", import.meta.url));

const app = new Hono();
app.all("/api/*", (c) => api.fetch(c.req.raw, c.env));
app.use(serveStatic({ root }));
app.get("*", serveStatic({ root, path: "index.html" }));

const server = serve({ fetch: app.fetch, port: Number(process.env.PORT ?? 3000) }, ({ port }) => {
  console.log(`Listening on http://localhost:${port}`);
});
if (upgrade) server.on("upgrade", upgrade);
