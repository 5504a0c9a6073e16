import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useId, useState } from "react";
import { api, call } from "../../api/client";
import { queryClient } from "../../api/queries";
import { Button } from "../../ui/Button";
import { ErrorCallout } from "../../ui/Callout";
import { ConfirmDialog } from "../../ui/ConfirmDialog";
import { Field } from "../../ui/Field";
import { useWorkspace } from "../../workspace/context";
import { secretsQuery } from "../email/queries";

interface Props {
  /** Without it, the form asks for a name too. */
  name?: string;
  onSaved?(): void;
  /** More buttons. */
  children?: ReactNode;
}

export function SecretForm({ name: fixedName, onSaved, children }: Props) {
  const { id } = useWorkspace().app;
  const valueId = useId();
  const [name, setName] = useState(fixedName ?? "");
  const [value, setValue] = useState("");
  const { data } = useQuery(secretsQuery(id));
  const [isAsking, setAsking] = useState(false);
  const save = useMutation({
    mutationFn: () =>
      call(api.PUT("/api/v1/apps/{id}/secrets/{name}", { params: { path: { id, name } }, body: { value } })),
    onSuccess(secrets) {
      queryClient.setQueryData(secretsQuery(id).queryKey, secrets);
      onSaved?.();
    },
    meta: { quiet: true },
  });
  return (
    <form
      className="space-y-3"
      onSubmit={(event) => {
        event.preventDefault();
        if (!fixedName && data?.secrets.some((secret) => secret.name === name)) setAsking(true);
        else save.mutate();
      }}
    >
      {!fixedName && <SecretNameField value={name} onValue={setName} />}
      <div className="space-y-1">
        <label htmlFor={valueId} className="block font-medium wrap-anywhere">
          {fixedName ? `Value of ${fixedName}` : "Value"}
        </label>
        {/* A password field would drop the line breaks of a private key, and offer to remember it. */}
        <textarea
          id={valueId}
          required
          rows={1}
          className="field block h-auto max-h-32 min-h-10 resize-none py-2 field-sizing-content [-webkit-text-security:disc]"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          value={value}
          onChange={(event) => setValue(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey) return;
            event.preventDefault();
            event.currentTarget.form?.requestSubmit();
          }}
        />
      </div>
      <ErrorCallout>{save.error?.message}</ErrorCallout>
      <div className="flex justify-end gap-2">
        {children}
        <Button type="submit" look="primary" busy={save.isPending}>
          Save secret
        </Button>
      </div>
      {isAsking && (
        <ConfirmDialog
          title={`Replace ${name}?`}
          description="The app has a secret of that name already. Secrets are in no version, so its value can't be brought back."
          action="Replace"
          onConfirm={async () => save.mutate()}
          onClose={() => setAsking(false)}
        />
      )}
    </form>
  );
}

/** Turns "stripe key" into STRIPE_KEY as it is typed. */
export function SecretNameField({ value, onValue }: { value: string; onValue(name: string): void }) {
  return (
    <Field
      label="Name"
      required
      placeholder="STRIPE_SECRET_KEY"
      value={value}
      onValue={(typed) => onValue(typed.toUpperCase().replace(/\W/g, "_"))}
    />
  );
}
