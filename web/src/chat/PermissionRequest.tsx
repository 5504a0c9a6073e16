import { useMutation } from "@tanstack/react-query";
import { ShieldQuestion } from "lucide-react";
import { use, useEffect } from "react";
import { api, call } from "../api/client";
import type { Permission, Turn } from "../api/types";
import { Button } from "../ui/Button";
import { useCanEdit, useWorkspace } from "../workspace/context";
import { ShowPanelContext } from "../workspace/panel";

type Kind = Permission["options"][number]["kind"];

/** The buttons use our labels, since the agent's could say anything, even "Stop", which scripts look for. */
const answers: Record<Kind, { action: string; done: string }> = {
  allow_once: { action: "Allow", done: "You allowed" },
  allow_always: { action: "Always allow", done: "You always allow" },
  reject_once: { action: "Refuse", done: "You refused" },
  reject_always: { action: "Always refuse", done: "You always refuse" },
};

export function PermissionRequest({ turn, permission }: { turn: Turn; permission: Permission }) {
  const { id } = useWorkspace().app;
  const path = { id, turn: turn.id, permission: permission.id };
  const answer = useMutation({
    mutationFn: (option: string) =>
      call(api.POST("/api/v1/apps/{id}/turns/{turn}/permissions/{permission}", { params: { path }, body: { option } })),
  });

  const canEdit = useCanEdit();
  const waiting = canEdit && permission.status === "waiting" && turn.status === "running";
  const showPanel = use(ShowPanelContext);
  useEffect(() => {
    if (waiting) showPanel("Chat");
  }, [waiting, showPanel]);

  if (!waiting) {
    return (
      <p className="line-clamp-2 text-xs text-muted wrap-anywhere">
        {canEdit ? outcome(permission) : "The agent asked for permission"}: {permission.title}
      </p>
    );
  }
  return (
    <div role="alert" className="animate-rise space-y-2 rounded-xl bg-accent-soft p-3">
      <p className="flex items-center gap-2 font-medium">
        <ShieldQuestion className="text-accent" />
        The agent asks for permission
      </p>
      <p className="max-h-48 overflow-y-auto whitespace-pre-wrap wrap-anywhere">{permission.title}</p>
      <div className="flex flex-wrap gap-1.5">
        {permission.options.map(({ id, kind, label }) => (
          <Button
            key={id}
            small
            look={kind === "allow_once" ? "primary" : "outline"}
            title={label}
            disabled={answer.isPending}
            onClick={() => answer.mutate(id)}
          >
            {answers[kind].action}
          </Button>
        ))}
      </div>
    </div>
  );
}

function outcome({ status, options, chosen }: Permission): string {
  const kind = options.find(({ id }) => id === chosen)?.kind;
  if (status === "answered" && kind) return answers[kind].done;
  return status === "timed_out" ? "Refused, as nobody answered in time" : "No longer asked";
}
