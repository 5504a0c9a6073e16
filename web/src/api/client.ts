import createClient from "openapi-fetch";
import { createStore } from "../lib/store";
import { idempotentFetch } from "./idempotency";
import type { paths } from "./schema.gen";
import type { ApiError } from "./types";

export const api = createClient<paths>({ fetch: idempotentFetch });

/** Whether the latest request reached the server. */
export const connection = createStore<"up" | "down">("up");

export class RequestError extends Error {
  constructor(
    readonly code: ApiError["code"] | "unreachable",
    message: string,
    readonly files: string[] = [],
    readonly choices?: ApiError["choices"],
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: RequestError["code"][]): error is RequestError {
  return error instanceof RequestError && codes.includes(error.code);
}

/** Returns the body of a successful reply. Any other outcome throws a `RequestError`, whose message is fit to show. */
export async function call<T>(request: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await request.catch(unreachable);
  const apiError = (error as { error?: ApiError } | undefined)?.error;
  // A 502 or above without our error body comes from a reverse proxy that could not reach the server.
  if (!apiError && response.status >= 502) unreachable();
  connection.set("up");
  if (response.ok) return data as T;
  if (apiError?.message) throw new RequestError(apiError.code, apiError.message, apiError.files, apiError.choices);
  throw new RequestError("internal", `The server answered with status ${response.status}. Try again.`);
}

function unreachable(): never {
  connection.set("down");
  throw new RequestError("unreachable", "The server could not be reached. Check that it runs, then try again.");
}

/** The request options that name an app. */
export function forApp(id: string) {
  return { params: { path: { id } } };
}

export function turnImageUrls(appId: string, turn: { id: string; images: number }): string[] {
  return Array.from({ length: turn.images }, (_, index) => `/api/v1/apps/${appId}/turns/${turn.id}/images/${index}`);
}
