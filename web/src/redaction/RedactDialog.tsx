import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call, forApp } from "../api/client";
import { secretsQuery } from "../services/secrets/queries";
import { SecretNameField } from "../services/secrets/SecretForm";
import { Callout } from "../ui/Callout";
import { Checkbox } from "../ui/Checkbox";
import { TextAreaField } from "../ui/Field";
import { FormDialog } from "../ui/FormDialog";
import { toast } from "../ui/toast";
import { useWorkspace } from "../workspace/context";

export default function RedactDialog({ initial = "", onClose }: { initial?: string; onClose(): void }) {
  const { id, running_turn } = useWorkspace().app;

  const [text, setText] = useState(initial);
  const [keepAs, setKeepAs] = useState<string>();
  const replacesSecret = useQuery(secretsQuery(id)).data?.secrets.some(({ name }) => name === keepAs);

  async function redact() {
    const body = { text, keep_as: keepAs };
    const { found, also_in, remains } = await call(api.POST("/api/v1/apps/{id}/redact", { ...forApp(id), body }));
    const elsewhere = [
      ...also_in.map(({ name }) => `It is also in the app “${name}”. Redact it there too.`),
      ...remains,
    ];
    const details = keepAs ? [`The app's server has it as ${keepAs}.`, ...elsewhere] : elsewhere;
    const gone = elsewhere.length === 0 ? "It is gone from this app" : "It is redacted, but is not gone everywhere";
    const title = found ? gone : "That exact text was nowhere in this app's history or data";
    toast({ tone: found && elsewhere.length === 0 ? "info" : "warn", title, details });
  }
  return (
    <FormDialog
      title="Redact a secret"
      description="It goes from the chat, every version, the app's data and the agent's memory. This can't be undone."
      action={replacesSecret ? "Redact for good and replace the secret" : "Redact for good"}
      look="danger"
      disabled={Boolean(running_turn)}
      onSubmit={redact}
      onClose={onClose}
    >
      <TextAreaField
        label="The exact text"
        required
        minLength={8}
        rows={2}
        className="resize-none py-1.5 font-mono"
        value={text}
        onValue={setText}
      />
      <div className="font-medium">
        <Checkbox
          label="Keep it as a secret of the app"
          checked={keepAs !== undefined}
          onChange={(on) => setKeepAs(on ? "" : undefined)}
        />
      </div>
      {keepAs !== undefined && <SecretNameField value={keepAs} onValue={setKeepAs} />}
      {replacesSecret && (
        <Callout tone="danger" role="alert">
          The app already has a secret called {keepAs}. Its value will be replaced, and can't be brought back.
        </Callout>
      )}
      <Callout tone="warn">
        {running_turn
          ? "The agent is still working. Wait for it, or stop it first."
          : "Backups and exports keep it, and the model's provider has already seen what was in the chat. If it is a real key, replace it as well."}
      </Callout>
    </FormDialog>
  );
}
