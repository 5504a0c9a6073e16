import { useQuery } from "@tanstack/react-query";
import { UserPlus } from "lucide-react";
import { useState } from "react";
import { api, call } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import { routeQuery } from "../api/routeQuery";
import type { CreatedInvite } from "../api/types";
import { day } from "../lib/format";
import { ReachNote } from "../sharing/ReachNote";
import { ErrorCallout } from "../ui/Callout";
import { ConfirmButton } from "../ui/ConfirmButton";
import { Copyable } from "../ui/Copyable";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";

export function Invites() {
  const [note, setNote] = useState("");
  const [made, setMade] = useState<CreatedInvite>();
  const open = useQuery({
    ...routeQuery("/api/v1/invites"),
    select: ({ invites }) => invites,
  });
  const revoke = (invite: string) =>
    call(api.DELETE("/api/v1/invites/{invite}", { params: { path: { invite } } })).finally(open.refetch);

  async function invite() {
    setMade(await call(api.POST("/api/v1/invites", { body: { note } })));
    setNote("");
    await open.refetch();
  }

  return (
    <>
      <Form action="Invite" icon={UserPlus} layout="row" onSubmit={invite}>
        <Field
          label="Who is it for?"
          placeholder="Optional"
          maxLength={MAX_NAME_CHARS}
          value={note}
          onValue={setNote}
        />
      </Form>
      {made && open.data?.some(({ id }) => id === made.id) && (
        <div role="status" className="animate-rise space-y-2 rounded-xl border border-accent p-3">
          <p className="font-medium">Pass this link on. It is not shown again.</p>
          <Copyable text={made.link} what="link" />
          <ReachNote />
        </div>
      )}
      <ErrorCallout>{open.error?.message}</ErrorCallout>
      <ul aria-label="Open invitations" className="divide-y empty:hidden">
        {open.data?.map(({ id, note, expires_at }) => (
          <li key={id} className="flex items-center gap-3 py-2">
            <div className="min-w-0 flex-1">
              <p id={id} className="truncate font-medium">
                {note || "An invitation"}
              </p>
              <p className="text-xs text-muted">Not used yet · ends {day(expires_at)}</p>
            </div>
            <ConfirmButton
              small
              aria-describedby={id}
              question={{
                title: "Revoke this invitation?",
                description: "Its link stops working for good. You can make a new one.",
                action: "Revoke",
                onConfirm: () => revoke(id),
              }}
            >
              Revoke
            </ConfirmButton>
          </li>
        ))}
      </ul>
    </>
  );
}
