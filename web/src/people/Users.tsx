import { useMutation, useQuery } from "@tanstack/react-query";
import { Ban, Gauge, KeyRound, Trash2, UserCheck } from "lucide-react";
import { useState } from "react";
import { api, call } from "../api/client";
import { refresh } from "../api/refresh";
import type { Account } from "../api/types";
import { count } from "../lib/format";
import { matches } from "../lib/search";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { FormDialog } from "../ui/FormDialog";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu";
import { Pending } from "../ui/Pending";
import { TimeAgo } from "../ui/TimeAgo";
import { QuotaFields, QuotaMeters } from "./QuotaViews";
import { accountsQuery, forUser } from "./queries";
import { quotaFromFields, quotaToFields } from "./quota";
import { Tokens } from "./Tokens";

const PAGE = 10;

export function Users() {
  const { data: users, error } = useQuery(accountsQuery);
  const [search, setSearch] = useState("");
  const [shown, setShown] = useState(PAGE);
  if (!users) return <Pending error={error} />;

  const found = users
    .filter(({ label, email }) => matches(`${label} ${email ?? ""}`, search))
    .sort((one, other) => Number(one.role === "guest") - Number(other.role === "guest"));
  return (
    <>
      {(users.length > PAGE || search) && (
        <Field label="Find somebody" type="search" value={search} onValue={setSearch} />
      )}
      <ul aria-label="Users" className="space-y-2">
        {found.slice(0, shown).map((account) => (
          <UserRow key={account.id} account={account} />
        ))}
      </ul>
      {found.length === 0 && <p className="text-muted">Nobody has that in their name or address.</p>}
      {found.length > shown && <Button onClick={() => setShown(shown + PAGE)}>Show more people</Button>}
    </>
  );
}

function UserRow({ account }: { account: Account }) {
  const { id, label, email, role, disabled, has_own_quota, created_at, used } = account;
  const [dialog, setDialog] = useState<"tokens" | "quota" | "remove" | null>(null);
  const close = () => setDialog(null);
  const toggle = useMutation({
    mutationFn: () => call(api.PATCH("/api/v1/users/{user}", { ...forUser(id), body: { disabled: !disabled } })),
    onSettled: () => refresh("users"),
  });
  return (
    <li className="space-y-2 rounded-xl border p-3">
      <div className="flex items-start gap-2">
        <div className="min-w-0 flex-1">
          <p className="flex flex-wrap items-center gap-x-2">
            <span className="truncate font-semibold">{label}</span>
            {role === "owner" && <Badge accent>You</Badge>}
            {disabled && <Badge>Disabled</Badge>}
            {has_own_quota && <Badge>Own quota</Badge>}
          </p>
          <p className="text-xs text-muted wrap-anywhere">
            {email && `${email} · `}
            {{ owner: "Owner", member: "Member", guest: "Guest" }[role]} · joined <TimeAgo time={created_at} />
          </p>
        </div>
        {role !== "owner" && (
          <Menu label="User actions">
            {role === "member" && (
              <MenuItem icon={KeyRound} onSelect={() => setDialog("tokens")}>
                Sign-in links and tokens
              </MenuItem>
            )}
            <MenuItem icon={Gauge} onSelect={() => setDialog("quota")}>
              Change quota
            </MenuItem>
            <MenuItem
              icon={disabled ? UserCheck : Ban}
              hint={disabled ? undefined : "Signs them out. Their apps stay, published ones too."}
              onSelect={toggle.mutate}
            >
              {disabled ? "Enable" : "Disable"}
            </MenuItem>
            <MenuSeparator />
            <MenuItem icon={Trash2} danger onSelect={() => setDialog("remove")}>
              Remove
            </MenuItem>
          </Menu>
        )}
      </div>
      <QuotaMeters account={account} />
      {dialog === "tokens" && (
        <Dialog
          title={`Tokens of ${label}`}
          description="If they are locked out, make a token and pass its link on. Whoever has it is signed in as them."
          onClose={close}
        >
          <Tokens user={id} />
        </Dialog>
      )}
      {dialog === "quota" && <QuotaDialog account={account} onClose={close} />}
      {dialog === "remove" && (
        <ConfirmDialog
          title={`Remove ${label}?`}
          description={`The account is gone for good. Its apps go offline and into your bin (${count(used.apps, "app")} now). To keep it as it is, disable it instead.`}
          action="Remove"
          onConfirm={() => call(api.DELETE("/api/v1/users/{user}", forUser(id))).finally(() => refresh("users"))}
          onClose={close}
        />
      )}
    </li>
  );
}

function QuotaDialog({ account, onClose }: { account: Account; onClose(): void }) {
  const { id, label, role, quota, has_own_quota } = account;
  const [typed, setTyped] = useState(() => quotaToFields(quota));

  const save = () => call(api.PUT("/api/v1/users/{user}/quota", { ...forUser(id), body: quotaFromFields(typed) }));
  const reset = useMutation({
    mutationFn: () => call(api.DELETE("/api/v1/users/{user}/quota", forUser(id))),
    onSuccess: () => refresh("users").then(onClose),
  });
  return (
    <FormDialog
      title={`Quota of ${label}`}
      description={`It takes the place of the quota of ${role}s. An empty field is no limit.`}
      action="Save"
      onSubmit={() => save().then(() => refresh("users"))}
      onClose={onClose}
    >
      <QuotaFields typed={typed} onChange={setTyped} />
      {has_own_quota && (
        <button type="button" className="link" disabled={reset.isPending} onClick={() => reset.mutate()}>
          Go back to the quota of {role}s
        </button>
      )}
    </FormDialog>
  );
}
