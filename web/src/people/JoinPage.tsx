import { use, useState } from "react";
import { Link } from "wouter";
import { MAX_NAME_CHARS } from "../api/limits";
import { ErrorPage, PlainPage } from "../shell/PlainPage";
import { Callout } from "../ui/Callout";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { MeContext } from "./me";
import { join } from "./session";

export default function JoinPage() {
  const me = use(MeContext);
  const [name, setName] = useState("");
  if (!location.hash) {
    return <ErrorPage title="This invitation is cut short" message="Open the whole link, with the part after the #." />;
  }
  return (
    <PlainPage
      title="You are invited to Takeback"
      message="Describe an app and watch it get built. Your apps are private until you share them."
    >
      {me?.role === "guest" && <Callout tone="info">The apps that you made as a guest come with you.</Callout>}
      {me && me.role !== "guest" && (
        <Callout tone="warn">
          You are signed in as {me.name}. Joining signs you out, and uses the invitation up on a new account.
        </Callout>
      )}
      <Form action="Join" layout="wide" onSubmit={() => join(location.hash.slice(1), name)}>
        <Field
          label="Your name"
          hint="Others see it when they share an app with you."
          autoComplete="name"
          autoCapitalize="words"
          maxLength={MAX_NAME_CHARS}
          value={name}
          onValue={setName}
          required
          autoFocus
        />
      </Form>
      {/* It replaces this entry, so that Back does not lead to the code. */}
      <Link href={me ? "/" : "/sign-in"} replace className="link">
        {me ? "Back to your apps" : "I have an account already"}
      </Link>
    </PlainPage>
  );
}
