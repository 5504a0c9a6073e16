import { useMutation, useQuery } from "@tanstack/react-query";
import { Switch } from "radix-ui";
import { useId, useState } from "react";
import { api, call } from "../api/client";
import { queryClient } from "../api/queryClient";
import { refresh } from "../api/refresh";
import { routeQuery } from "../api/routeQuery";
import type { Policy } from "../api/types";
import { Form } from "../ui/Form";
import { Pending } from "../ui/Pending";
import { Section } from "../ui/Section";
import { toast } from "../ui/toast";
import { QuotaFields } from "./QuotaViews";
import { quotaFromFields, quotaToFields } from "./quota";

const policyQuery = routeQuery("/api/v1/policy");

async function savePolicy(body: Policy) {
  queryClient.setQueryData(policyQuery.queryKey, await call(api.PUT("/api/v1/policy", { body })));
  void refresh("users");
}

/** The settings for whether anonymous users are allowed, and for each role's quota. */
export function PolicySections() {
  const { data: policy, error } = useQuery(policyQuery);
  if (!policy) return <Pending error={error} />;
  return (
    <>
      <Section title="Guests">
        <GuestSwitch policy={policy} />
      </Section>
      <Section title="Quotas" hint="What each person's apps may take. An empty field is no limit, and days are in UTC.">
        <Quotas policy={policy} />
      </Section>
    </>
  );
}

function GuestSwitch({ policy }: { policy: Policy }) {
  const id = useId();
  const change = useMutation({ mutationFn: (guests: boolean) => savePolicy({ ...policy, guests }) });
  return (
    <div className="flex items-center gap-4">
      <div className="flex-1">
        <label htmlFor={id} className="font-medium">
          Let visitors build with no sign-up
        </label>
        <p className="text-xs text-muted">
          Anybody who reaches this server can then use your model, within the quota of guests. They can't publish or
          share, and they keep their apps when they sign in.
        </p>
      </div>
      <Switch.Root
        id={id}
        checked={policy.guests}
        onCheckedChange={(guests) => change.mutate(guests)}
        className="h-6 w-10 shrink-0 rounded-full bg-branch p-0.5 transition aria-checked:bg-accent"
      >
        <Switch.Thumb className="block size-5 rounded-full bg-card transition data-[state=checked]:translate-x-4" />
      </Switch.Root>
    </div>
  );
}

function Quotas({ policy }: { policy: Policy }) {
  const [members, setMembers] = useState(() => quotaToFields(policy.member_quota));
  const [guests, setGuests] = useState(() => quotaToFields(policy.guest_quota));

  async function save() {
    await savePolicy({ ...policy, member_quota: quotaFromFields(members), guest_quota: quotaFromFields(guests) });
    toast({ tone: "info", title: "The quotas are saved." });
  }

  return (
    <Form action="Save quotas" onSubmit={save}>
      <fieldset>
        <legend className="mb-1 text-xs font-semibold text-accent">Each member</legend>
        <QuotaFields typed={members} onChange={setMembers} />
      </fieldset>
      <fieldset>
        <legend className="mb-1 text-xs font-semibold text-accent">Each guest</legend>
        <QuotaFields typed={guests} onChange={setGuests} />
      </fieldset>
    </Form>
  );
}
