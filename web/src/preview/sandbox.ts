import { useIsMutating, useMutation } from "@tanstack/react-query";
import { api, call, forApp, hasCode } from "../api/client";
import { toastError } from "../api/queryClient";
import { refreshApp } from "../api/refresh";
import { useWorkspace } from "../workspace/context";

type SandboxAction = "wake" | "stop" | "restart" | "rotate-preview";

export function useSandboxAction({ quiet = false } = {}) {
  const { id } = useWorkspace().app;
  return useMutation({
    mutationKey: ["sandbox", id],
    mutationFn: (action: SandboxAction) => call(api.POST(`/api/v1/apps/{id}/${action}`, forApp(id))),
    onSettled: () => refreshApp(id),
    meta: { quiet },
  });
}

/** A function that wakes the app if it sleeps. Call it for what the maker does, never on a timer. */
export function useWake(): () => void {
  const { app } = useWorkspace();
  // A failed wake shows in the preview's status. Only a quota error does not, so that one gets a toast.
  const { mutate } = useSandboxAction({ quiet: true });
  const underWay = useIsMutating({ mutationKey: ["sandbox", app.id] }) > 0;
  return () => {
    if (app.preview.status === "asleep" && !underWay)
      mutate("wake", { onError: (error) => hasCode(error, "over_quota") && toastError(error) });
  };
}
