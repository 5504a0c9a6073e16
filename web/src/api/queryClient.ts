import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { toast } from "../ui/toast";
import { connection, hasCode } from "./client";
import type { RouteKey } from "./routeQuery";

declare module "@tanstack/react-query" {
  interface Register {
    queryKey: RouteKey;
    /** `service`: the query is read again whenever the server says that this service changed. */
    queryMeta: { service?: string };
    /** `quiet`: the caller shows the error itself. Otherwise it becomes a toast. */
    mutationMeta: { quiet?: boolean };
  }
}

export const queryClient = new QueryClient({
  // The server is often on this machine, where the browser's idea of "offline" means nothing.
  defaultOptions: { queries: { networkMode: "always", retry: false }, mutations: { networkMode: "always" } },
  queryCache: new QueryCache({ onError: checkSignIn }),
  mutationCache: new MutationCache({
    onError(error, _variables, _context, mutation) {
      checkSignIn(error);
      if (hasCode(error, "forbidden")) void queryClient.invalidateQueries({ queryKey: ["/api/v1/apps/{id}/members"] });
      if (!mutation.meta?.quiet && !hasCode(error, "unauthorized")) toastError(error);
    },
  }),
});

/** After a 401, checks who is signed in. If nobody is, the sign-in page takes over. */
function checkSignIn(error: Error) {
  if (hasCode(error, "unauthorized"))
    void queryClient.invalidateQueries({ queryKey: ["/api/v1/me"] }, { cancelRefetch: false });
}

/** These pass by themselves. */
const PASSING = ["shutting_down", "app_moving", "store_unavailable"] as const;

export function toastError(error: Error) {
  if (hasCode(error, "over_quota")) toast({ tone: "warn", title: "A quota is used up", details: [error.message] });
  else toast({ tone: PASSING.some((code) => hasCode(error, code)) ? "warn" : "danger", title: error.message });
}

connection.subscribe(() => {
  if (connection.get() === "up") void queryClient.invalidateQueries();
});
