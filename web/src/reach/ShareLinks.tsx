import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "lucide-react";
import { useState } from "react";
import { api, call, forApp } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import { Button } from "../ui/Button";
import { Problem } from "../ui/Callout";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { TimeAgo } from "../ui/TimeAgo";
import { ReachNote } from "./ReachNote";

/** Links to the preview, for people with no account. */
export function ShareLinks({ appId }: { appId: string }) {
  const [name, setName] = useState("");
  const shares = useQuery({
    queryKey: ["shares", appId],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/shares", forApp(appId))),
    refetchOnMount: "always",
  });
  const revoke = useMutation({
    mutationFn: (key: string) =>
      call(api.DELETE("/api/v1/apps/{id}/shares/{key}", { params: { path: { id: appId, key } } })),
    onSettled: () => shares.refetch(),
    meta: { quiet: true },
  });

  async function share() {
    await call(api.POST("/api/v1/apps/{id}/shares", { ...forApp(appId), body: { name } }));
    setName("");
    await shares.refetch();
  }

  return (
    <>
      <Form action="Make a link" look="outline" icon={Link} layout="row" onSubmit={share}>
        <Field
          label="Who is it for?"
          placeholder="Optional"
          maxLength={MAX_NAME_CHARS}
          value={name}
          onValue={setName}
        />
      </Form>
      <Problem>{(revoke.error ?? shares.error)?.message}</Problem>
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
    </>
  );
}
