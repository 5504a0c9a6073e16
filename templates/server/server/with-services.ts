/// <reference types="vite/client" />
// The routes of api.ts, behind those of each service in services/. It is apart from api.ts, so that no edit there can
// drop a service's guard.
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { Hono, type MiddlewareHandler } from "hono";
import api from "./api";

interface Service {
  default: Hono;
  /** It sees the other services' requests too. */
  watch?: MiddlewareHandler;
  acceptSockets?(app: Hono): (request: IncomingMessage, socket: Duplex, head: Buffer) => void;
}

// In the order of their names, which puts the guard of `accounts` first.
const services = Object.values(import.meta.glob<Service>("./services/*/routes.ts", { eager: true }));

const app = new Hono();
for (const { watch } of services) if (watch) app.use(watch);
for (const service of services) app.route("/", service.default);
if (services.length > 0) app.route("/", api);

/** Takes Node's `upgrade` event, if the app has WebSockets. */
export const upgrade = services.find((service) => service.acceptSockets)?.acceptSockets?.(app);

export default services.length > 0 ? app : api;
