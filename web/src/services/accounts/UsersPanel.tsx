import { useQuery } from "@tanstack/react-query";
import { CircleUser, Pencil } from "lucide-react";
import { use, useDeferredValue, useState } from "react";
import { api, call } from "../../api/client";
import { count } from "../../lib/format";
import { Badge } from "../../ui/Badge";
import { IconButton } from "../../ui/Button";
import { Empty } from "../../ui/Empty";
import { Field } from "../../ui/Field";
import { FormDialog } from "../../ui/FormDialog";
import { Pending } from "../../ui/Pending";
import { TimeAgo } from "../../ui/TimeAgo";
import { useWorkspace } from "../../workspace/context";
import { PanelShownContext } from "../../workspace/panel";
import { type AppUser, usersQuery } from "./queries";

export function UsersPanel() {
  const { id } = useWorkspace().app;
  const [search, setSearch] = useState("");
  const [edited, setEdited] = useState<AppUser>();
  const { data, error, refetch } = useQuery({
    ...usersQuery(id, useDeferredValue(search)),
    enabled: use(PanelShownContext),
  });
  if (!data || error) return <Pending error={error} />;
  if (data.total === 0 && !search) {
    return (
      <Empty icon={CircleUser} title="Nobody has signed up yet">
        Each person who makes an account in the app appears here.
      </Empty>
    );
  }
  const rest = data.total > data.users.length ? `. These are the newest ${data.users.length}` : "";
  return (
    <div className="mx-auto max-w-2xl space-y-4">
      <Field
        label="Find a user"
        type="search"
        value={search}
        onValue={setSearch}
        hint={count(data.total, "user") + rest}
      />
      <ul aria-label="Users" className="divide-y rounded-xl border empty:hidden">
        {data.users.map((user) => (
          <li key={user.id} className="flex items-center gap-2 py-2 pr-2 pl-3">
            <div className="min-w-0 flex-1">
              <p className="truncate font-medium">{user.name || user.email}</p>
              <p className="truncate text-xs text-muted">
                {user.email}
                {!user.email_verified && " (not confirmed)"} · <TimeAgo time={user.created_at} />
              </p>
            </div>
            <Badge accent={user.role === "admin"}>{user.role}</Badge>
            <IconButton icon={Pencil} label="Change the role" onClick={() => setEdited(user)} />
          </li>
        ))}
      </ul>
      {edited && <RoleDialog user={edited} onSaved={refetch} onClose={() => setEdited(undefined)} />}
    </div>
  );
}

function RoleDialog({ user, onSaved, onClose }: { user: AppUser; onSaved(): Promise<unknown>; onClose(): void }) {
  const params = { path: { id: useWorkspace().app.id, account: user.id } };
  const [role, setRole] = useState(user.role);
  const save = () => call(api.PATCH("/api/v1/apps/{id}/accounts/{account}", { params, body: { role } })).then(onSaved);
  const warning = user.email_verified ? "" : " Nobody has confirmed that this address is theirs.";
  return (
    <FormDialog
      title="Change the role"
      description={`For ${user.email}.${warning}`}
      action="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <Field label="Role" value={role} onValue={setRole} required hint="member, admin, or a role that the app knows." />
    </FormDialog>
  );
}
