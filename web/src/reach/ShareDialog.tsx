import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "lucide-react";
import { type SubmitEvent, useState } from "react";
import { api, call, forApp } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import { Button } from "../ui/Button";
import { Problem } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { TimeAgo } from "../ui/TimeAgo";
import { ReachNote } from "./ReachNote";

export default function ShareDialog({ appId, onClose }: { appId: string; onClose(): void }) {
  const [name, setName] = useState("");
  const shares = useQuery({
    queryKey: ["shares", appId],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/shares", forApp(appId))),
    refetchOnMount: "always",
  });
  const afterwards = { onSettled: () => shares.refetch(), meta: { quiet: true } };
  const share = useMutation({
    mutationFn: () => call(api.POST("/api/v1/apps/{id}/shares", { ...forApp(appId), body: { name } })),
    onSuccess: () => setName(""),
    ...afterwards,
  });
  const revoke = useMutation({
    mutationFn: (key: string) =>
      call(api.DELETE("/api/v1/apps/{id}/shares/{key}", { params: { path: { id: appId, key } } })),
    ...afterwards,
  });
  function submit(event: SubmitEvent) {
    event.preventDefault();
    share.mutate();
  }

  return (
    <Dialog
      title="Share the preview"
      description="Whoever has a link can use the app as it is now, change its data and read its code, until you revoke the link."
      onClose={onClose}
    >
      <form onSubmit={submit} className="flex items-end gap-2 [&>div]:flex-1">
        <Field
          label="Who is it for?"
          placeholder="Optional"
          maxLength={MAX_NAME_CHARS}
          value={name}
          onValue={setName}
        />
        <Button type="submit" look="primary" icon={Link} busy={share.isPending}>
          Make a link
        </Button>
      </form>
      <Problem>{(share.error ?? revoke.error ?? shares.error)?.message}</Problem>
      <ul aria-label="Share links" className="divide-y empty:hidden">
        {shares.data?.links.map((link) => (
          <li key={link.key} className="flex items-center gap-3 py-2">
            <div className="min-w-0 flex-1">
              <p className="flex gap-2">
                <span className="truncate font-medium">{link.name || "A link"}</span>
                <span className="shrink-0 text-muted">
                  <TimeAgo time={link.created_at} />
                </span>
              </p>
              <p className="text-xs text-muted select-all wrap-anywhere">{link.url}</p>
            </div>
            <Button small disabled={revoke.isPending} onClick={() => revoke.mutate(link.key)}>
              Revoke
            </Button>
          </li>
        ))}
      </ul>
      <ReachNote />
    </Dialog>
  );
}
