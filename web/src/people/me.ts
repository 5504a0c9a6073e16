import { createContext, use } from "react";
import type { User } from "../api/types";

/**
 * The signed-in user. Null for a visitor, who sees only the home page and becomes an anonymous user by acting there.
 */
export const MeContext = createContext<User | null>(null);

/** Who is signed in. */
export function useMe(): User {
  const me = use(MeContext);
  if (!me) throw new Error("useMe needs somebody to be signed in");
  return me;
}

export function useIsOwner(): boolean {
  return use(MeContext)?.role === "owner";
}
