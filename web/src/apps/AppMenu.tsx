import { useMutation } from "@tanstack/react-query";
import { Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, call, forApp } from "../api/client";
import { appsQuery, queryClient, refreshApp } from "../api/queries";
import type { App } from "../api/types";
import { Button } from "../ui/Button";
import { Problem } from "../ui/Callout";
import { Dialog, DialogActions } from "../ui/Dialog";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu";
import { NameDialog } from "../ui/NameDialog";

/** Rename and Delete, with `children` as further items between them. */
export function AppMenu({ app, children }: { app: App; children?: ReactNode }) {
  const [dialog, setDialog] = useState<"rename" | "delete" | null>(null);
  const close = () => setDialog(null);

  async function rename(name: string) {
    await call(api.PATCH("/api/v1/apps/{id}", { ...forApp(app.id), body: { name } }));
    await Promise.all([refreshApp(app.id), queryClient.invalidateQueries(appsQuery)]);
  }

  return (
    <>
      <Menu label="App actions">
        <MenuItem icon={Pencil} onSelect={() => setDialog("rename")}>
          Rename
        </MenuItem>
        {children}
        <MenuSeparator />
        <MenuItem icon={Trash2} danger onSelect={() => setDialog("delete")}>
          Delete
        </MenuItem>
      </Menu>
      {dialog === "rename" && (
        <NameDialog
          title="Rename this app"
          description="The name is for your list of apps. The app itself does not change."
          action="Rename"
          initial={app.name}
          required
          onSubmit={rename}
          onClose={close}
        />
      )}
      {dialog === "delete" && <DeleteDialog app={app} onClose={close} />}
    </>
  );
}

function DeleteDialog({ app, onClose }: { app: App; onClose(): void }) {
  const remove = useMutation({
    mutationFn: () => call(api.DELETE("/api/v1/apps/{id}", forApp(app.id))),
    onSuccess() {
      queryClient.setQueryData(appsQuery.queryKey, (apps) => apps?.filter(({ id }) => id !== app.id));
      navigate("/", { replace: true });
    },
    meta: { quiet: true },
  });
  return (
    <Dialog
      title={`Delete “${app.name}”?`}
      description="Its versions, chat and data go with it. This is the one thing that can't be taken back."
      onClose={onClose}
    >
      <Problem>{remove.error?.message}</Problem>
      <DialogActions>
        <Button onClick={onClose}>Cancel</Button>
        <Button look="danger" busy={remove.isPending} onClick={() => remove.mutate()}>
          Delete app
        </Button>
      </DialogActions>
    </Dialog>
  );
}
