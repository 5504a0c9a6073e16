import { useState } from "react";
import { Button } from "../ui/Button";
import { Problem } from "../ui/Callout";
import { Field } from "../ui/Field";
import { PlainPage } from "./PlainPage";
import { tokenFrom } from "./token";

export function SignIn() {
  const [pasted, setPasted] = useState("");
  const refused = new URLSearchParams(location.search).has("token");
  return (
    <PlainPage
      title="Sign in to Takeback"
      message={
        <>
          Open the link that <code className="rounded bg-well px-1 py-0.5 text-xs text-ink">takeback serve</code>{" "}
          printed when it started, or paste it here.
        </>
      }
    >
      <form
        className="space-y-4"
        onSubmit={(event) => {
          event.preventDefault();
          location.assign(`/?${new URLSearchParams({ token: tokenFrom(pasted) })}`);
        }}
      >
        <Field label="Link or token" value={pasted} onValue={setPasted} required autoFocus />
        {refused && <Problem>That token is not this server's. Copy the whole link from its latest start.</Problem>}
        <Button type="submit" look="primary" className="w-full">
          Sign in
        </Button>
      </form>
    </PlainPage>
  );
}
