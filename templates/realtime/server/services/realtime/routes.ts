// WebSockets for any route, and one that tells open pages when something has changed.
import { createAdaptorServer, upgradeWebSocket } from "@hono/node-server";
import { Hono, type MiddlewareHandler } from "hono";
import type { WSContext } from "hono/ws";
import { WebSocketServer } from "ws";
import { onlyWithKey, open } from "../access";

const MAX_MESSAGE_BYTES = 1 << 20;
/** Changes that come closer together than this are announced as one. */
const BATCH_MS = 50;

const pages = new Set<WSContext>();
let isAnnouncing = false;
let changedAt: Date | undefined;

/**
 * Has every `useLive` read its route again. The message holds no data, so each person still sees only what that route
 * gives them. A request that writes does this by itself.
 */
export function announceChange() {
  if (isAnnouncing) return;
  isAnnouncing = true;
  setTimeout(() => {
    isAnnouncing = false;
    changedAt = new Date();
    for (const page of pages) page.send("changed");
  }, BATCH_MS);
}

export const watch: MiddlewareHandler = async (c, next) => {
  await next();
  if (!["GET", "HEAD", "OPTIONS"].includes(c.req.method) && c.res.status < 400) announceChange();
};

const routes = new Hono().basePath("/api");

routes.get(
  "/changes",
  open,
  upgradeWebSocket(() => ({ onOpen: (_, page) => pages.add(page), onClose: (_, page) => pages.delete(page) })),
);

routes.get("/realtime/panel", open, onlyWithKey("TAKEBACK_REALTIME_KEY"), (c) =>
  c.json({ pages: pages.size, changed_at: changedAt }),
);

export default routes;

export function acceptSockets({ fetch }: Hono) {
  const websocket = { server: new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES }) };
  // It listens on no port. The app's own server hands it the requests.
  const server = createAdaptorServer({ fetch, websocket, overrideGlobalObjects: false });
  return (...request: unknown[]) => server.emit("upgrade", ...request);
}
