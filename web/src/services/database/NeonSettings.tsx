import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../../api/client";
import { queryClient } from "../../api/queryClient";
import { Callout, ErrorCallout } from "../../ui/Callout";
import { Field } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { neonQuery } from "./queries";

export function NeonSettings() {
  const { data: neon, error } = useQuery(neonQuery);
  if (!neon) return <ErrorCallout>{error?.message}</ErrorCallout>;
  if (neon.fixed) return <Callout tone="info">The key was set when the server started, with --neon-api-key.</Callout>;
  return (
    <>
      {neon.has_key && <Callout tone="info">A key for {neon.organization} is saved. A new one replaces it.</Callout>}
      <NeonKeyForm />
    </>
  );
}

export function NeonKeyForm() {
  const [key, setKey] = useState("");
  const [organization, setOrganization] = useState("");

  async function save() {
    const neon = await call(api.PUT("/api/v1/neon", { body: { api_key: key, organization } }));
    setKey("");
    queryClient.setQueryData(neonQuery.queryKey, neon);
  }

  return (
    <Form action="Test and save" onSubmit={save}>
      <Field
        label="Neon API key"
        type="password"
        required
        hint="Make one in the settings of Neon's console. No app can read it."
        value={key}
        onValue={setKey}
      />
      <Field
        label="Organization id"
        placeholder="org-…"
        hint="Needed only if the key belongs to several."
        value={organization}
        onValue={setOrganization}
      />
    </Form>
  );
}
