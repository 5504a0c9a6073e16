import { useMutation, useQuery } from "@tanstack/react-query";
import { Mail } from "lucide-react";
import type { ReactNode } from "react";
import { api, call, forApp } from "../../api/client";
import { refreshService } from "../../api/refresh";
import { Button } from "../../ui/Button";
import { ErrorCallout } from "../../ui/Callout";
import { Empty } from "../../ui/Empty";
import { useWorkspace } from "../../workspace/context";
import { type Audience, audienceQuery } from "./queries";

/** Shows its children if the app has email, and otherwise a button that sets it up. */
export function NeedsEmail({ children }: { children(audience: Audience): ReactNode }) {
  const { app, isPublishedCopy } = useWorkspace();
  const { id, running_turn } = app;
  const { data: audience, error } = useQuery(audienceQuery(id));
  const provision = useMutation({
    mutationFn: () => call(api.POST("/api/v1/apps/{id}/audience", forApp(id))),
    onSuccess: () => refreshService("email", id),
  });
  if (!audience) return <ErrorCallout>{error?.message}</ErrorCallout>;
  if (audience.provisioned) return <div className="mx-auto max-w-2xl space-y-4">{children(audience)}</div>;
  if (isPublishedCopy) {
    return (
      <Empty icon={Mail} title="The published app has no email">
        Set it up under Preview data, then publish again.
      </Empty>
    );
  }
  const button = (
    <Button
      look="primary"
      busy={provision.isPending}
      disabled={Boolean(running_turn)}
      onClick={() => provision.mutate()}
    >
      Set up email
    </Button>
  );
  return (
    <Empty icon={Mail} title="This app has no email yet" actions={button}>
      Give it a contact list and a way to write to people. The agent does this too, when you ask for something that
      needs it.
    </Empty>
  );
}
