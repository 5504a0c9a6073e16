import { useQuery } from "@tanstack/react-query";
import { LogOut } from "lucide-react";
import { lazy, useState } from "react";
import { api, call } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import { refresh } from "../api/refresh";
import { useMe } from "../people/me";
import { QuotaMeters } from "../people/QuotaViews";
import { accountQuery, forUser } from "../people/queries";
import { SignInFirst } from "../people/SignInFirst";
import { Tokens } from "../people/Tokens";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { LazyOverlay } from "../ui/Lazy";
import { Pending } from "../ui/Pending";
import { Section } from "../ui/Section";
import { toast } from "../ui/toast";

const SignOutDialog = lazy(() => import("../people/SignOutDialog"));

export function AccountSection() {
  const { id, role } = useMe();
  const { data: account, error } = useQuery(accountQuery(id));
  const [isLeaving, setLeaving] = useState(false);
  return (
    <>
      {role === "guest" ? <SignInFirst to="keep your apps" /> : <NameForm />}
      <Section
        title="What your apps use"
        hint={role === "owner" ? "Days are in UTC." : "The server's owner sets the limits. Days are in UTC."}
      >
        {account ? <QuotaMeters account={account} /> : <Pending error={error} />}
      </Section>
      {role !== "guest" && (
        <Section title="Tokens" hint="A token signs you in on another device, or lets git or a script act as you.">
          <Tokens user={id} />
        </Section>
      )}
      <div className="border-t pt-4">
        <Button icon={LogOut} onClick={() => setLeaving(true)}>
          Sign out
        </Button>
      </div>
      <LazyOverlay>{isLeaving && <SignOutDialog onClose={() => setLeaving(false)} />}</LazyOverlay>
    </>
  );
}

function NameForm() {
  const me = useMe();
  const [name, setName] = useState(me.name);

  async function rename() {
    await call(api.PATCH("/api/v1/users/{user}", { ...forUser(me.id), body: { name } }));
    await refresh("users");
    toast({ tone: "info", title: "Your name is saved." });
  }

  return (
    <Form action="Save" look="outline" layout="row" onSubmit={rename}>
      <Field label="Your name" required maxLength={MAX_NAME_CHARS} value={name} onValue={setName} />
    </Form>
  );
}
