import { useMutation, useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { Link } from "wouter";
import { api, call } from "../api/client";
import { queryClient } from "../api/queryClient";
import type { Access, Member, User } from "../api/types";
import { IconButton } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Form } from "../ui/Form";
import { Pending } from "../ui/Pending";
import { useMe } from "./me";
import { membersQuery, peopleQuery } from "./queries";
import { RevokeAddressesOffer } from "./RevokeAddressesOffer";

const accessWords: Record<Access, string> = { view: "Can view", edit: "Can edit", own: "Maker" };

/** Sets a user's access to an app. Null removes it. */
async function setAccess(id: string, user: string, access: Access | null) {
  const params = { path: { id, user } };
  const reply = await call(
    access
      ? api.PUT("/api/v1/apps/{id}/members/{user}", { params, body: { access } })
      : api.DELETE("/api/v1/apps/{id}/members/{user}", { params }),
  );
  queryClient.setQueryData(membersQuery(id).queryKey, reply);
}

/** Who can open an app. Only its maker changes that. */
export function Members({ appId, isMaker }: { appId: string; isMaker: boolean }) {
  const me = useMe();
  const { data: members, error } = useQuery(membersQuery(appId));
  const [formerEditor, setFormerEditor] = useState<Member>();
  const change = useMutation({
    mutationFn: ({ member, access }: { member: Member; access: Access | null }) => setAccess(appId, member.id, access),
    onSuccess: (_, { member, access }) => member.access === "edit" && access !== "edit" && setFormerEditor(member),
    scope: { id: `members of ${appId}` },
    meta: { quiet: true },
  });
  if (!members) return <Pending error={error} />;
  return (
    <>
      {isMaker && <AddMember appId={appId} members={members} />}
      <ul aria-label="People with access">
        {members.map((member) => (
          <li key={member.id} className="flex min-h-10 items-center gap-1">
            <span id={`member-${member.id}`} className="min-w-0 flex-1 truncate font-medium">
              {member.label}
              {member.id === me.id && <span className="font-normal text-muted"> (you)</span>}
            </span>
            {isMaker && member.access !== "own" ? (
              <>
                <AccessSelect
                  aria-label={`Access of ${member.label}`}
                  className="field h-8 w-auto px-2"
                  value={member.access}
                  onValue={(access) => change.mutate({ member, access })}
                />
                <IconButton
                  icon={X}
                  label="Remove"
                  aria-describedby={`member-${member.id}`}
                  onClick={() => change.mutate({ member, access: null })}
                />
              </>
            ) : (
              <span className="text-muted">{accessWords[member.access]}</span>
            )}
          </li>
        ))}
      </ul>
      <ErrorCallout>{change.error?.message}</ErrorCallout>
      {formerEditor && !members.some(({ id, access }) => id === formerEditor.id && access === "edit") && (
        <RevokeAddressesOffer key={formerEditor.id} appId={appId} editor={formerEditor} />
      )}
    </>
  );
}

function AddMember({ appId, members }: { appId: string; members: Member[] }) {
  const { role } = useMe();
  const { data: people, error } = useQuery(peopleQuery);
  const [chosen, choose] = useState("");
  const [access, chooseAccess] = useState<Access>("view");
  if (!people) return <Pending error={error} />;

  const others = people.filter((person) => !members.some(({ id }) => id === person.id));
  if (others.length === 0) {
    return (
      <p className="text-muted">
        There is nobody else on this server to add.{" "}
        {role === "owner" && (
          <Link href="/settings/people" className="link">
            Invite somebody
          </Link>
        )}
      </p>
    );
  }
  return (
    <Form action="Add" layout="row" onSubmit={() => setAccess(appId, chosen, access).then(() => choose(""))}>
      <div className="flex gap-2">
        <select
          aria-label="Person"
          className="field min-w-0 truncate px-2"
          required
          value={chosen}
          onChange={({ target }) => choose(target.value)}
        >
          <option value="">Choose…</option>
          {others.map((person) => (
            <option key={person.id} value={person.id}>
              {describe(person)}
            </option>
          ))}
        </select>
        <AccessSelect aria-label="Their access" className="field w-auto px-2" value={access} onValue={chooseAccess} />
      </div>
    </Form>
  );
}

function describe({ name, label, email }: User): string {
  return email && email !== name ? `${label} (${email})` : label;
}

function AccessSelect({ onValue, ...select }: ComponentProps<"select"> & { onValue(access: Access): void }) {
  return (
    <select onChange={({ target }) => onValue(target.value as Access)} {...select}>
      <option value="view">{accessWords.view}</option>
      <option value="edit">{accessWords.edit}</option>
    </select>
  );
}
