// Runs on Node a request handler that was built for another host, such as Cloudflare or Vercel.
// Usage: node server.mjs HANDLER PAGE_FOLDER BASE
import fs from "node:fs";
import http from "node:http";
import module from "node:module";
import path from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { pathToFileURL } from "node:url";

const [entry, pageFolder, base] = process.argv.slice(2);

/** Cloudflare's name for the page's files. */
const ASSETS = {
  async fetch(request) {
    const asked = decodeURIComponent(new URL(request.url ?? request).pathname);
    const file = path.join(pageFolder, path.resolve("/", asked.startsWith(base) ? asked.slice(base.length) : asked));
    const isThere = !/\/(\.|_worker\.js)/.test(asked) && fs.existsSync(file) && fs.statSync(file).isFile();
    if (!isThere) return new Response("Not found", { status: 404 });
    const headers = file.endsWith(".html") ? { "content-type": "text/html; charset=utf-8" } : {};
    return new Response(Readable.toWeb(fs.createReadStream(file)), { headers });
  },
};

const WORKERS = `export const env = process.env, waitUntil = () => {};
  export class DurableObject {}
  export class WorkerEntrypoint {}`;
module.registerHooks?.({
  resolve: (specifier, context, next) =>
    specifier === "cloudflare:workers"
      ? { url: `data:text/javascript,${encodeURIComponent(WORKERS)}`, shortCircuit: true }
      : next(specifier, context),
});

function toRequest(incoming, signal) {
  const { method, headers } = incoming;
  const host = headers["x-forwarded-host"] ?? headers.host;
  // Frameworks refuse a form whose origin is not the request's own, scheme included.
  const isSecure = headers["x-forwarded-proto"] === "https" || headers.origin === `https://${host}`;
  const body = method === "GET" || method === "HEAD" ? undefined : Readable.toWeb(incoming);
  const url = `${isSecure ? "https" : "http"}://${host}${incoming.url}`;
  return new Request(url, { method, headers: { ...headers, host }, body, signal, duplex: "half" });
}

const toListener = (fetch) => async (incoming, outgoing) => {
  const left = new AbortController();
  outgoing.on("close", () => outgoing.writableFinished || left.abort());
  const context = { waitUntil() {}, passThroughOnException() {} };
  const response = await fetch(toRequest(incoming, left.signal), { ...process.env, ASSETS }, context);
  outgoing.writeHead(response.status, [...response.headers].flat());
  if (response.body) await pipeline(response.body, outgoing).catch(() => {});
  else outgoing.end();
};

function listenerOf(exports) {
  const handler = exports.default ?? exports.handler;
  if (handler?.fetch) return toListener(handler.fetch.bind(handler));
  if (typeof handler !== "function") return undefined;
  // Netlify's functions take a Request. Other hosts pass Node's own request and response.
  return entry.includes(".netlify/") ? toListener((request, _, context) => handler(request, context)) : handler;
}

process.env.ASTRO_NODE_AUTOSTART = "disabled";
process.on("unhandledRejection", (error) => console.error(error));
const listener = listenerOf(await import(pathToFileURL(entry)));

async function answer(request, response) {
  if (request.url === "/" && base !== "/") return response.writeHead(302, { location: encodeURI(base) }).end();
  try {
    await listener(request, response);
  } catch (error) {
    console.error(error);
    if (response.headersSent) response.destroy();
    else response.writeHead(500).end("The app's server failed.");
  }
}

// A module that exports no handler listens by itself.
if (listener) http.createServer(answer).listen(process.env.PORT ?? 3000);
