import { useQuery } from "@tanstack/react-query";
import { Cloud, HardDrive } from "lucide-react";
import { useState } from "react";
import { api, call, forApp } from "../../api/client";
import { refreshDatabase } from "../../api/refresh";
import { useIsOwner, useMe } from "../../people/me";
import { Button } from "../../ui/Button";
import { Callout, ErrorCallout } from "../../ui/Callout";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { useWorkspace } from "../../workspace/context";
import { NeonKeyForm } from "./NeonSettings";
import { neonQuery } from "./queries";

/** Says where the database is hosted, and offers to move it to Neon. */
export function Hosting({ hosted }: { hosted: boolean }) {
  const [isAsking, ask] = useState(false);
  const { app, isPublishedCopy } = useWorkspace();
  const isAnonymous = useMe().role === "guest";
  return (
    <div className="mt-auto flex shrink-0 items-center gap-2 text-xs text-muted">
      {hosted ? <Cloud /> : <HardDrive />}
      <p className="flex-1">{hosted ? "Hosted at Neon" : "Kept on your own server"}</p>
      {!hosted && !isPublishedCopy && !isAnonymous && (
        <Button small look="ghost" disabled={Boolean(app.running_turn)} onClick={() => ask(true)}>
          Move to Neon…
        </Button>
      )}
      {isAsking && <MoveToNeon onClose={() => ask(false)} />}
    </div>
  );
}

function MoveToNeon({ onClose }: { onClose(): void }) {
  const { id } = useWorkspace().app;
  const isOwner = useIsOwner();
  const { data: neon, error } = useQuery(neonQuery);
  async function move() {
    await call(api.POST("/api/v1/apps/{id}/database", { ...forApp(id), body: { provider: "neon" } }));
    await refreshDatabase(id);
    onClose();
  }
  return (
    <Dialog
      title="Move the database to Neon"
      description="It gets a project in this server's Neon account, with all its rows. Snapshots and versions work as before. It can't be moved back, but a copy of the app gets a database of its own."
      onClose={onClose}
    >
      <ErrorCallout>{error?.message}</ErrorCallout>
      {neon?.has_key === false ? (
        isOwner ? (
          <NeonKeyForm />
        ) : (
          <Callout tone="info">This server has no Neon key. Ask its owner to add one.</Callout>
        )
      ) : (
        <Form action="Move it" onSubmit={move} onCancel={onClose} />
      )}
    </Dialog>
  );
}
