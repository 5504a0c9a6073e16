import { useQuery } from "@tanstack/react-query";
import type { ComponentProps } from "react";
import { useState } from "react";
import { api, call } from "../../api/client";
import { queryClient } from "../../api/queryClient";
import { ConfirmDialog } from "../../ui/ConfirmDialog";
import { Field, TextAreaField } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { submitOnEnter } from "../../ui/submitOnEnter";
import { useWorkspace } from "../../workspace/context";
import { secretsQuery } from "./queries";

interface Props extends Pick<ComponentProps<typeof Form>, "onCancel" | "buttons"> {
  /** The secret to set. Without it, the form asks for a name too. */
  name?: string;
  onSaved?(): void;
}

export function SecretForm({ name: fixedName, onSaved, ...form }: Props) {
  const { id } = useWorkspace().app;
  const [name, setName] = useState(fixedName ?? "");
  const [value, setValue] = useState("");
  const { data } = useQuery(secretsQuery(id));
  const [isAsking, setAsking] = useState(false);
  const isTaken = !fixedName && data?.secrets.some((secret) => secret.name === name);

  async function save() {
    const secrets = await call(
      api.PUT("/api/v1/apps/{id}/secrets/{name}", { params: { path: { id, name } }, body: { value } }),
    );
    queryClient.setQueryData(secretsQuery(id).queryKey, secrets);
    onSaved?.();
  }

  return (
    <>
      <Form action="Save secret" onSubmit={async () => (isTaken ? setAsking(true) : save())} {...form}>
        {!fixedName && <SecretNameField value={name} onValue={setName} />}
        {/* A password field would drop the line breaks of a private key, and offer to remember it. */}
        <TextAreaField
          label={fixedName ? `Value of ${fixedName}` : "Value"}
          required
          rows={1}
          className="max-h-32 min-h-10 resize-none py-2 field-sizing-content [-webkit-text-security:disc]"
          value={value}
          onValue={setValue}
          onKeyDown={submitOnEnter}
        />
      </Form>
      {isAsking && (
        <ConfirmDialog
          title={`Replace ${name}?`}
          description="The app has a secret of that name already. Secrets are in no version, so its value can't be brought back."
          action="Replace"
          onConfirm={save}
          onClose={() => setAsking(false)}
        />
      )}
    </>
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
