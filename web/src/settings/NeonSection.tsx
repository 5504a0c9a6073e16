import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../api/client";
import { queryClient } from "../api/queries";
import { Button } from "../ui/Button";
import { Callout, Problem } from "../ui/Callout";
import { Field } from "../ui/Field";

export const neonQuery = queryOptions({ queryKey: ["neon"], queryFn: () => call(api.GET("/api/v1/neon")) });

export function NeonSection() {
  const { data: neon, error } = useQuery(neonQuery);
  if (!neon) return <Problem>{error?.message}</Problem>;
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
  const save = useMutation({
    mutationFn: () => call(api.PUT("/api/v1/neon", { body: { api_key: key, organization } })),
    onSuccess(neon) {
      setKey("");
      queryClient.setQueryData(neonQuery.queryKey, neon);
    },
    meta: { quiet: true },
  });
  return (
    <form
      className="space-y-4"
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate();
      }}
    >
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
      <Problem>{save.error?.message}</Problem>
      <Button type="submit" look="primary" busy={save.isPending}>
        Test and save
      </Button>
    </form>
  );
}
