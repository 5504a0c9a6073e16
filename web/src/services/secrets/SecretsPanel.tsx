import { useQuery } from "@tanstack/react-query";
import { EyeOff, KeyRound, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, call } from "../../api/client";
import { queryClient } from "../../api/queryClient";
import RedactDialog from "../../redaction/RedactDialog";
import { Button } from "../../ui/Button";
import { ErrorCallout } from "../../ui/Callout";
import { ConfirmDialog } from "../../ui/ConfirmDialog";
import { Dialog } from "../../ui/Dialog";
import { Empty } from "../../ui/Empty";
import { Menu, MenuItem } from "../../ui/Menu";
import { TimeAgo } from "../../ui/TimeAgo";
import { useWorkspace } from "../../workspace/context";
import type { SecretInfo } from "./queries";
import { secretsQuery } from "./queries";
import { SecretForm } from "./SecretForm";

type Task = { kind: "set"; name?: string } | { kind: "remove"; name: string } | { kind: "redact" };

export function SecretsPanel() {
  const { app, access, isPublishedCopy } = useWorkspace();
  const { data, error } = useQuery(secretsQuery(app.id));
  const [task, setTask] = useState<Task>();
  if (!data) return <ErrorCallout>{error?.message}</ErrorCallout>;

  const close = () => setTask(undefined);
  const actions = (
    <>
      <Button look="primary" icon={Plus} onClick={() => setTask({ kind: "set" })}>
        Add a secret
      </Button>
      {!isPublishedCopy && access === "own" && (
        <Button icon={EyeOff} onClick={() => setTask({ kind: "redact" })}>
          Redact a leaked one
        </Button>
      )}
    </>
  );
  return (
    <>
      {data.secrets.length === 0 ? (
        <Empty icon={KeyRound} title="No secrets yet" actions={actions}>
          Keep API keys and passwords here. The app's server can use them, and they stay out of its versions and the
          chat.
        </Empty>
      ) : (
        <div className="mx-auto max-w-2xl space-y-4">
          <p className="text-muted">The app's server can use these. Once saved, a value is never shown again.</p>
          <ul aria-label="Secrets" className="divide-y rounded-xl border">
            {data.secrets.map((secret) => (
              <SecretRow key={secret.name} secret={secret} onTask={setTask} />
            ))}
          </ul>
          <div className="flex flex-wrap gap-2">{actions}</div>
        </div>
      )}
      {task?.kind === "set" && (
        <Dialog
          title={task.name ? "Replace the value" : "Add a secret"}
          description={`${task.name ? "The old value can't be brought back. The new one" : "It"} is stored encrypted. The app's server restarts, and finds it in process.env.`}
          onClose={close}
        >
          <SecretForm name={task.name} onSaved={close} onCancel={close} />
        </Dialog>
      )}
      {task?.kind === "remove" && <RemoveDialog name={task.name} onClose={close} />}
      {task?.kind === "redact" && <RedactDialog onClose={close} />}
    </>
  );
}

function SecretRow({ secret, onTask }: { secret: SecretInfo; onTask(task: Task): void }) {
  const { name, watched, updated_at } = secret;
  return (
    <li className="flex items-center gap-3 py-2 pr-2 pl-3">
      <KeyRound className="text-muted" />
      <div className="min-w-0 flex-1">
        <p className="font-mono text-xs font-medium wrap-anywhere">{name}</p>
        <p className="text-xs text-muted">
          Set <TimeAgo time={updated_at} />
          {!watched && ". It is too short or too common to be hidden in files and the chat."}
        </p>
      </div>
      <Menu label="Secret options">
        <MenuItem icon={Pencil} onSelect={() => onTask({ kind: "set", name })}>
          Replace the value
        </MenuItem>
        <MenuItem icon={Trash2} danger onSelect={() => onTask({ kind: "remove", name })}>
          Remove
        </MenuItem>
      </Menu>
    </li>
  );
}

function RemoveDialog({ name, onClose }: { name: string; onClose(): void }) {
  const { id } = useWorkspace().app;
  async function remove() {
    const secrets = await call(api.DELETE("/api/v1/apps/{id}/secrets/{name}", { params: { path: { id, name } } }));
    queryClient.setQueryData(secretsQuery(id).queryKey, secrets);
  }
  return (
    <ConfirmDialog
      title={`Remove ${name}?`}
      description="Secrets are in no version, so undo won't bring it back."
      action="Remove"
      onConfirm={remove}
      onClose={onClose}
    />
  );
}
