import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleUser, ShieldUser, UserRoundX } from "lucide-react";
import { Button } from "../../ui/Button";
import { Menu, MenuItem, MenuSeparator } from "../../ui/Menu";
import { useWorkspace } from "../../workspace/context";
import { ticketFor, usersQuery, type Viewer } from "./queries";

const LISTED_USERS = 8;

/** Signs the preview in as the admin or as one of its users, or signs it out. */
export function ViewAs({ onGo }: { onGo(path: string): void }) {
  const { id } = useWorkspace().app;
  const users = useQuery({ ...usersQuery(id), enabled: false });
  const view = useMutation({ mutationFn: (viewer: Viewer) => ticketFor(id, viewer), onSuccess: onGo });
  const others = users.data?.users.filter((user) => user.id !== "maker").slice(0, LISTED_USERS) ?? [];
  const trigger = (
    <Button look="ghost" small icon={CircleUser} busy={view.isPending}>
      <span className="max-sm:sr-only">View as</span>
    </Button>
  );
  return (
    <Menu trigger={trigger} onOpen={() => users.refetch()}>
      <MenuItem icon={ShieldUser} hint="Your own account" onSelect={() => view.mutate({ as: "admin" })}>
        Admin
      </MenuItem>
      <MenuItem icon={UserRoundX} hint="Signed out" onSelect={() => view.mutate({ as: "visitor" })}>
        Visitor
      </MenuItem>
      {others.length > 0 && <MenuSeparator />}
      {others.map(({ id, name, email, role }) => (
        <MenuItem key={id} icon={CircleUser} hint={role} onSelect={() => view.mutate({ as: "user", id })}>
          <span className="line-clamp-1 wrap-anywhere">{name || email}</span>
        </MenuItem>
      ))}
    </Menu>
  );
}
