import { withStorage } from "../lib/storage";

/** Each press of these is meant, however soon it follows the last. */
const REPEATABLE = /\/(undo|redo|runs)$/;
/**
 * These add something, so a second try after a lost reply would add it twice. The others set something, and a
 * later try, such as a second Publish, must act on the app as it is by then.
 */
const CREATING = /\/(apps|turns|fork|attachments|query|shares|invites|tokens|imports\/zip|v1\/restore)$/;

/** For each path, the key of a request that is under way. */
const inFlight = new Map<string, string>();

/** Gives a POST that may be a repeat the key of its first try, by which the server knows it. */
export async function idempotentFetch(request: Request): Promise<Response> {
  if (request.method !== "POST") return fetch(request);
  const path = new URL(request.url).pathname;
  // The key of a request whose reply never came outlives the page, as a draft does.
  const unanswered = `takeback:unanswered:${path}`;
  const key = inFlight.get(path) ?? withStorage((storage) => storage.getItem(unanswered)) ?? randomKey();
  request.headers.set("Idempotency-Key", key);
  if (!REPEATABLE.test(path)) inFlight.set(path, key);
  if (CREATING.test(path)) withStorage((storage) => storage.setItem(unanswered, key));
  try {
    const response = await fetch(request);
    // A proxy that gave up waiting does not know what the server did either.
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
