import { useMutation } from "@tanstack/react-query";
import { api, call, forApp, hasCode } from "../api/client";
import { toastError } from "../api/queryClient";
import { refreshApp } from "../api/refresh";
import { Callout } from "../ui/Callout";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { useWorkspace } from "../workspace/context";

/** Rebuilds the sandbox at once if everything will come back, and otherwise asks with `dialog`. */
export function useRebuild() {
  const { id } = useWorkspace().app;
  const rebuild = (losses: "refuse" | "accept") =>
    call(api.POST("/api/v1/apps/{id}/rebuild", { params: { ...forApp(id).params, query: { losses } } })).finally(() =>
      refreshApp(id),
    );
  const attempt = useMutation({
    mutationKey: ["sandbox", id],
    mutationFn: () => rebuild("refuse"),
    onError: (error) => hasCode(error, "conflict") || toastError(error),
    meta: { quiet: true },
  });
  const dialog = hasCode(attempt.error, "conflict") && (
    <ConfirmDialog
      title="Rebuild and lose this?"
      description="It is only on the sandbox's disk, which a rebuild throws away. That can't be undone."
      action="Rebuild anyway"
      onConfirm={() => rebuild("accept")}
      onClose={attempt.reset}
    >
      <Callout tone="warn">{attempt.error.message}</Callout>
    </ConfirmDialog>
  );
  return { start: () => attempt.mutate(), isPending: attempt.isPending, dialog };
}
