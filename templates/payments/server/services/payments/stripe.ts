// Who takes the money, and the client for Stripe.
import type Stripe from "stripe";
import type { Mode } from "../../../src/db/payments";
import { isScratch, refuse } from "../access";

/** A throwaway copy has the app's key too, and must never use it. */
const key = isScratch ? undefined : process.env.STRIPE_SECRET_KEY;

/** `DEV` is false in every build, so the test checkout never stands in on a published app. */
export const mayPretend = isScratch || import.meta.env.DEV;

/** Undefined if the app can take no payments. */
export const mode: Mode | undefined = key
  ? /^.k_live_/.test(key)
    ? "live"
    : "test"
  : mayPretend
    ? "pretend"
    : undefined;

/** A first publish brings the preview's rows along, and what was only tried there must buy nothing for real. */
export const modesThatCount: Mode[] = mayPretend ? ["pretend", "test", "live"] : ["live", mode ?? "live"];

/** The package takes a while to load, so an app loads it only when it needs it. */
export const loadStripe = async () => (await import("stripe")).default;

/** Runs calls to Stripe, and turns their failures into words that a visitor may read. */
export async function withStripe<T>(call: (stripe: Stripe) => Promise<T>): Promise<T> {
  if (!key) refuse(503, "This app can't take payments yet.");
  if (!/^[sr]k_/.test(key)) refuse(503, "STRIPE_SECRET_KEY must be a secret key, which begins with sk_ or rk_.");
  const Client = await loadStripe();
  const { protocol, hostname: host, port } = new URL(process.env.STRIPE_API_URL ?? "https://api.stripe.com");
  const stripe = new Client(key, {
    protocol: protocol === "http:" ? "http" : "https",
    host,
    port: port || undefined,
    timeout: 20_000,
    // The default client ignores HTTPS_PROXY, which is a sandbox's only way out.
    httpClient: Client.createFetchHttpClient(),
  });
  return call(stripe).catch((error) => {
    if (!(error instanceof Client.errors.StripeError)) throw error;
    console.error(`Stripe: ${error.message}`);
    if (error.statusCode === 401 || error.statusCode === 403) refuse(503, "Stripe refused this app's key.");
    if (error instanceof Client.errors.StripeInvalidRequestError) refuse(400, error.message);
    refuse(502, "Stripe did not answer. Try again in a moment.");
  });
}
