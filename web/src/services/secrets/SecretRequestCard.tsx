import { useMutation, useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { use, useEffect } from "react";
import { api, call } from "../../api/client";
import type { SecretRequest, Turn } from "../../api/types";
import { Button } from "../../ui/Button";
import { useWorkspace } from "../../workspace/context";
import { ShowPanelContext } from "../../workspace/panel";
import { secretsQuery } from "./queries";
import { SecretForm } from "./SecretForm";

/** The agent's request for a secret. The form stays after the agent stops waiting, since getting a key takes time. */
export default function SecretRequestCard({ turn, request }: { turn: Turn; request: SecretRequest }) {
  const { id } = useWorkspace().app;
  const { name, reason, status } = request;
  const { data } = useQuery(secretsQuery(id));
  const decline = useMutation({
    mutationFn: () => call(api.POST("/api/v1/apps/{id}/secrets/{name}/decline", { params: { path: { id, name } } })),
  });

  const waiting = status === "waiting" && turn.status === "running";
  const showPanel = use(ShowPanelContext);
  useEffect(() => {
    if (waiting) showPanel("Chat");
  }, [waiting, showPanel]);

  const isSet = status === "given" || data?.secrets.some((secret) => secret.name === name);
  if (isSet || status === "declined") {
    return (
      <p className="flex items-center gap-2 text-xs text-muted wrap-anywhere">
        <KeyRound className="size-3.5" />
        {isSet ? `You set ${name}. The agent can't see it.` : `You left ${name} unset.`}
      </p>
    );
  }
  return (
    <div className="animate-rise space-y-2 rounded-xl bg-accent-soft p-3">
      <p role={waiting ? "alert" : undefined} className="flex items-center gap-2 font-medium">
        <KeyRound className="text-accent" />
        {waiting ? "The agent asks for a secret" : "The app still needs a secret"}
      </p>
      <p className="whitespace-pre-wrap wrap-anywhere">{reason}</p>
      <SecretForm
        name={name}
        buttons={
          waiting && (
            <Button disabled={decline.isPending} onClick={() => decline.mutate()}>
              Not now
            </Button>
          )
        }
      />
      <p className="text-xs">It is stored encrypted, for the app's server. The agent never sees it.</p>
    </div>
  );
}
