import { useMutation } from "@tanstack/react-query";
import { Copy, Download, Pencil, Share2, Trash2 } from "lucide-react";
import { lazy, type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, call, forApp } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import { appsQuery, queryClient, refreshApp, refreshLists } from "../api/queries";
import type { App } from "../api/types";
import { Button } from "../ui/Button";
import { Problem } from "../ui/Callout";
import { Dialog, DialogActions } from "../ui/Dialog";
import { LazyOverlay } from "../ui/Lazy";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu";
import { NameDialog } from "../ui/NameDialog";
import { openApp } from "./open";

const ShareDialog = lazy(() => import("../reach/ShareDialog"));

/** What can be done with a whole app, with `children` as further items before the last. */
export function AppMenu({ app, children }: { app: App; children?: ReactNode }) {
  const [dialog, setDialog] = useState<"rename" | "duplicate" | "share" | "delete" | null>(null);
  const close = () => setDialog(null);

  async function rename(name: string) {
    await call(api.PATCH("/api/v1/apps/{id}", { ...forApp(app.id), body: { name } }));
    await Promise.all([refreshApp(app.id), refreshLists()]);
  }

  async function duplicate(name: string) {
    openApp(await call(api.POST("/api/v1/apps/{id}/fork", { ...forApp(app.id), body: { name } })));
  }

  return (
    <>
      <Menu label="App actions">
        <MenuItem icon={Pencil} onSelect={() => setDialog("rename")}>
          Rename
        </MenuItem>
        <MenuItem icon={Copy} onSelect={() => setDialog("duplicate")}>
          Duplicate
        </MenuItem>
        <MenuItem icon={Share2} onSelect={() => setDialog("share")}>
          Share
        </MenuItem>
        <MenuItem icon={Download} onSelect={() => exportApp(app)}>
          Export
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
      {dialog === "duplicate" && (
        <NameDialog
          title="Duplicate this app"
          description="The copy starts from the current version, with its history and data. From then on they are separate."
          action="Duplicate"
          initial={`${[...app.name].slice(0, MAX_NAME_CHARS / 2 - 4).join("")} (copy)`}
          onSubmit={duplicate}
          onClose={close}
        />
      )}
      {dialog === "share" && (
        <LazyOverlay>
          <ShareDialog appId={app.id} onClose={close} />
        </LazyOverlay>
      )}
      {dialog === "delete" && <DeleteDialog app={app} onClose={close} />}
    </>
  );
}

function exportApp({ id }: App) {
  Object.assign(document.createElement("a"), { href: `/api/v1/apps/${id}/backup`, download: "" }).click();
}

function DeleteDialog({ app, onClose }: { app: App; onClose(): void }) {
  const remove = useMutation({
    mutationFn: () => call(api.DELETE("/api/v1/apps/{id}", forApp(app.id))),
    onSuccess() {
      queryClient.setQueryData(appsQuery.queryKey, (apps) => apps?.filter(({ id }) => id !== app.id));
      void refreshLists();
      navigate("/", { replace: true });
    },
    meta: { quiet: true },
  });
  return (
    <Dialog
      title={`Delete “${app.name}”?`}
      description="It stops running and goes to the bin, with its versions, chat and data. You can restore it from there."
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
