import { queryClient } from "./queries";

/** What no event stream tells of. */
const SHARED = new Set(["apps", "bin", "status", "agents", "spending", "members"]);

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
