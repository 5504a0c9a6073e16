import { withStorage } from "../lib/storage";

/** Two quick presses of Undo mean two undos, so requests to these routes never share a key. */
const REPEATABLE = /\/(undo|redo|runs)$/;
/**
 * These routes create something, so a retry after a lost reply must reuse its key or it would create a second one. On
 * other routes a later try, such as a second Publish, should act on the app as it is by then.
 */
const CREATING =
  /\/(apps|turns|fork|attachments|query|rows|rows\/import|shares|invites|tokens|imports\/zip|v1\/restore)$/;

/** The idempotency key of the request that is in flight, by path. */
const inFlight = new Map<string, string>();

/**
 * Like `fetch`, but a POST that may be a repeat carries the first try's `Idempotency-Key`, so the server runs it once.
 */
export async function idempotentFetch(request: Request): Promise<Response> {
  if (request.method !== "POST") return fetch(request);
  const path = new URL(request.url).pathname;
  // If no reply comes, the key stays in localStorage, so that a retry after a reload still reuses it.
  const unanswered = `takeback:unanswered:${path}`;
  const key = inFlight.get(path) ?? withStorage((storage) => storage.getItem(unanswered)) ?? randomKey();
  request.headers.set("Idempotency-Key", key);
  if (!REPEATABLE.test(path)) inFlight.set(path, key);
  if (CREATING.test(path)) withStorage((storage) => storage.setItem(unanswered, key));
  try {
    const response = await fetch(request);
    // After a 502 or above from a proxy, it is still unknown whether the server ran the request.
    if (response.status < 502) withStorage((storage) => storage.removeItem(unanswered));
    return response;
  } finally {
    inFlight.delete(path);
  }
}

/** Over plain HTTP, browsers have no `crypto.randomUUID`. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
