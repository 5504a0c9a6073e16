import { queryClient } from "./queryClient";

/** What no event stream tells of. */
const SHARED = new Set([
  "/api/v1/apps",
  "/api/v1/bin",
  "/api/v1/status",
  "/api/v1/agents",
  "/api/v1/usage",
  "/api/v1/apps/{id}/members",
]);

/** After a change is made in one tab of this browser, the others read that again, and whatever had failed. */
export function keepTabsInStep() {
  const channel = new BroadcastChannel("takeback:changes");
  queryClient.getMutationCache().subscribe((event) => {
    if (event.type === "updated" && event.action.type === "success") channel.postMessage(null);
  });
  channel.onmessage = () =>
    queryClient.invalidateQueries({
      predicate: ({ queryKey: [kind], state }) => SHARED.has(String(kind)) || state.status === "error",
    });
}
