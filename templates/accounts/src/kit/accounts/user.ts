import type { User } from "../../../server/services/access";
import { request, useGet } from "../api";

/** `undefined` until it is known, and `null` for a visitor. */
export function useUser(): User | null | undefined {
  const { data, isPending } = useGet<{ user: User } | null>("/api/auth/get-session");
  return isPending ? undefined : (data?.user ?? null);
}

/** The page loads afresh, so that nothing of the user's stays in it. */
export async function signOut() {
  await request("POST", "/api/auth/sign-out", {});
  location.reload();
}

/** The two places that show the forms. An emailed link leads back to the one where it was asked for. */
export type Place = "page" | "dialog";

/** What an emailed link has brought to this place: a `token` for a new password, or an `error`. */
export function broughtTo(place: Place): URLSearchParams | undefined {
  const query = new URLSearchParams(location.search);
  return query.get("sign-in") === place && (query.has("token") || query.has("error")) ? query : undefined;
}
