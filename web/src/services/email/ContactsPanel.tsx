import { useMutation, useQuery } from "@tanstack/react-query";
import { Bell, BellOff, Plus, RefreshCw, Trash2, Users } from "lucide-react";
import { useState } from "react";
import { api, call, forApp } from "../../api/client";
import { queryClient } from "../../api/queryClient";
import { count } from "../../lib/format";
import { matches } from "../../lib/search";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { Callout } from "../../ui/Callout";
import { ConfirmDialog } from "../../ui/ConfirmDialog";
import { Empty } from "../../ui/Empty";
import { Menu, MenuItem } from "../../ui/Menu";
import { TimeAgo } from "../../ui/TimeAgo";
import { useWorkspace } from "../../workspace/context";
import { NeedsEmail } from "./NeedsEmail";
import { type Audience, audienceQuery, type Contact, carrierQuery } from "./queries";

const SHOWN = 100;

export function ContactsPanel() {
  return <NeedsEmail>{(audience) => <Contacts audience={audience} />}</NeedsEmail>;
}

function useContactChanges() {
  const { id } = useWorkspace().app;
  const onSuccess = (audience: Audience) => queryClient.setQueryData(audienceQuery(id).queryKey, audience);
  const save = useMutation({
    mutationFn: (body: { email: string; subscribed?: boolean }) =>
      call(api.POST("/api/v1/apps/{id}/audience/contacts", { ...forApp(id), body })),
    onSuccess,
  });
  const remove = useMutation({
    mutationFn: (email: string) =>
      call(api.DELETE("/api/v1/apps/{id}/audience/contacts/{email}", { params: { path: { id, email } } })),
    onSuccess,
    meta: { quiet: true },
  });
  const sync = useMutation({
    mutationFn: () => call(api.POST("/api/v1/apps/{id}/audience/sync", forApp(id))),
    onSuccess,
  });
  return { save, remove, sync };
}

function Contacts({ audience: { contacts, mirror_error } }: { audience: Audience }) {
  const { save, remove, sync } = useContactChanges();
  const usesResend = useQuery(carrierQuery).data?.carrier === "resend";
  const [typed, setTyped] = useState("");
  const found = contacts.filter(({ email, name }) => matches(`${email} ${name ?? ""}`, typed));
  const [removing, setRemoving] = useState<Contact>();
  return (
    <>
      <form
        className="flex gap-2"
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate({ email: typed }, { onSuccess: () => setTyped("") });
        }}
      >
        <input
          aria-label="Find a contact, or type an address to add"
          placeholder="Find, or add an address"
          className="field min-w-0"
          inputMode="email"
          autoComplete="off"
          autoCapitalize="off"
          required
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Button type="submit" icon={Plus} busy={save.isPending}>
          Add
        </Button>
      </form>
      {usesResend && mirror_error && <Callout tone="warn">The list at Resend is behind. {mirror_error}</Callout>}
      {contacts.length === 0 && (
        <Empty icon={Users} title="No contacts yet">
          People who sign up in the app appear here. Going back to an earlier version never changes this list.
        </Empty>
      )}
      {found.length > 0 && (
        <ul aria-label="Contacts" className="divide-y rounded-xl border">
          {found.slice(0, SHOWN).map((contact) => (
            <ContactRow
              key={contact.email}
              contact={contact}
              onToggle={() => save.mutate({ email: contact.email, subscribed: !contact.subscribed })}
              onRemove={() => setRemoving(contact)}
            />
          ))}
        </ul>
      )}
      {contacts.length > 0 && (
        <div className="flex items-center justify-between gap-2 text-xs text-muted">
          <p>
            {count(contacts.length, "contact")}, {contacts.filter(({ subscribed }) => subscribed).length} subscribed
            {found.length > SHOWN && `. The newest ${SHOWN} are shown.`}
          </p>
          {usesResend && (
            <Button small look="ghost" icon={RefreshCw} busy={sync.isPending} onClick={() => sync.mutate()}>
              Sync now
            </Button>
          )}
        </div>
      )}
      {removing && (
        <ConfirmDialog
          title={`Remove ${removing.email} for good?`}
          description={
            removing.subscribed
              ? "Undo does not bring a contact back. To only stop writing to them, unsubscribe them instead."
              : "Undo does not bring a contact back. If the app adds them again, they will be subscribed."
          }
          action="Remove for good"
          onConfirm={() => remove.mutateAsync(removing.email)}
          onClose={() => setRemoving(undefined)}
        />
      )}
    </>
  );
}

function ContactRow({ contact, onToggle, onRemove }: { contact: Contact; onToggle(): void; onRemove(): void }) {
  const { email, name, subscribed, created_at } = contact;
  return (
    <li className="flex items-center gap-2 py-2 pr-2 pl-3">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="font-medium">{email}</p>
        <p className="text-xs text-muted">
          {name && `${name} · `}
          <TimeAgo time={created_at} />
        </p>
      </div>
      {!subscribed && <Badge>Unsubscribed</Badge>}
      <Menu label="Contact options">
        <MenuItem icon={subscribed ? BellOff : Bell} onSelect={onToggle}>
          {subscribed ? "Unsubscribe" : "Subscribe again"}
        </MenuItem>
        <MenuItem icon={Trash2} danger onSelect={onRemove}>
          Remove for good
        </MenuItem>
      </Menu>
    </li>
  );
}
