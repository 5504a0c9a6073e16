import { useMutation, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api, call, forApp } from "../api/client";
import { secretsQuery } from "../services/email/queries";
import { SecretNameField } from "../services/secrets/SecretForm";
import { Button } from "../ui/Button";
import { Callout, ErrorCallout } from "../ui/Callout";
import { Checkbox } from "../ui/Checkbox";
import { Dialog, DialogActions } from "../ui/Dialog";
import { toast } from "../ui/toast";
import { useWorkspace } from "../workspace/context";

export default function RedactDialog({ initial = "", onClose }: { initial?: string; onClose(): void }) {
  const { id, running_turn } = useWorkspace().app;
  const textId = useId();
  const [text, setText] = useState(initial);
  const [keepAs, setKeepAs] = useState<string>();
  const replacesSecret = useQuery(secretsQuery(id)).data?.secrets.some(({ name }) => name === keepAs);
  const redact = useMutation({
    mutationFn: () => call(api.POST("/api/v1/apps/{id}/redact", { ...forApp(id), body: { text, keep_as: keepAs } })),
    onSuccess({ found, also_in, remains }) {
      const elsewhere = [
        ...also_in.map(({ name }) => `It is also in the app “${name}”. Redact it there too.`),
        ...remains,
      ];
      const details = keepAs ? [`The app's server has it as ${keepAs}.`, ...elsewhere] : elsewhere;
      const gone = elsewhere.length === 0 ? "It is gone from this app" : "It is redacted, but is not gone everywhere";
      const title = found ? gone : "That exact text was nowhere in this app's history or data";
      toast({ tone: found && elsewhere.length === 0 ? "info" : "warn", title, details });
      onClose();
    },
    meta: { quiet: true },
  });
  return (
    <Dialog
      title="Redact a secret"
      description="It goes from the chat, every version, the app's data and the agent's memory. This can't be undone."
      onClose={onClose}
    >
      <form
        className="space-y-4"
        onSubmit={(event) => {
          event.preventDefault();
          redact.mutate();
        }}
      >
        <div className="space-y-1">
          <label htmlFor={textId} className="block font-medium">
            The exact text
          </label>
          <textarea
            id={textId}
            required
            minLength={8}
            rows={2}
            className="field block h-auto resize-none py-1.5 font-mono"
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        </div>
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
        <ErrorCallout>{redact.error?.message}</ErrorCallout>
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" look="danger" busy={redact.isPending} disabled={Boolean(running_turn)}>
            {replacesSecret ? "Redact for good and replace the secret" : "Redact for good"}
          </Button>
        </DialogActions>
      </form>
    </Dialog>
  );
}
