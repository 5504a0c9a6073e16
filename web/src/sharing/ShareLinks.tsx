import { useQuery } from "@tanstack/react-query";
import { Link } from "lucide-react";
import { useState } from "react";
import { api, call, forApp } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import { ErrorCallout } from "../ui/Callout";
import { ConfirmButton } from "../ui/ConfirmButton";
import { Copyable } from "../ui/Copyable";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { TimeAgo } from "../ui/TimeAgo";
import { ReachNote } from "./ReachNote";
import { revokeShareLink, sharesQuery } from "./shares";

/** Links to the preview, for people with no account. */
export function ShareLinks({ appId }: { appId: string }) {
  const [name, setName] = useState("");
  const shares = useQuery(sharesQuery(appId));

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
      <ErrorCallout>{shares.error?.message}</ErrorCallout>
      <ul aria-label="Share links" className="divide-y empty:hidden">
        {shares.data?.map((link) => (
          <li key={link.key} className="space-y-1.5 py-2">
            <div className="flex items-center gap-3">
              <div className="min-w-0 flex-1">
                <p className="truncate font-medium">{link.name || "A link"}</p>
                <p className="text-xs text-muted wrap-anywhere">
                  Made {link.made_by && `by ${link.made_by_label ?? "a removed user"}, `}
                  <TimeAgo time={link.created_at} />
                </p>
              </div>
              <ConfirmButton
                small
                question={{
                  title: "Revoke this link?",
                  description: "It stops working for good, for everybody who has it. A new link gets another address.",
                  action: "Revoke",
                  onConfirm: () => revokeShareLink(appId, link.key).finally(shares.refetch),
                }}
              >
                Revoke
              </ConfirmButton>
            </div>
            <Copyable text={link.url} what="link" />
          </li>
        ))}
      </ul>
      <ReachNote />
    </>
  );
}
