import { useQuery } from "@tanstack/react-query";
import { LogIn } from "lucide-react";
import { use, useState } from "react";
import { Link, useLocation } from "wouter";
import { useStore } from "../lib/store";
import { PlainPage } from "../shell/PlainPage";
import { Button } from "../ui/Button";
import { Callout, ErrorCallout } from "../ui/Callout";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { linkToken } from "./link";
import { MeContext } from "./me";
import { lastUser, signIn, signInMethodsQuery, startOver } from "./session";
import { inviteFrom, tokenFrom } from "./token";

export default function SignInPage() {
  const me = use(MeContext);
  const methods = useQuery(signInMethodsQuery).data;
  const wasSignedIn = useStore(lastUser) !== "" && !me;
  const [pasted, setPasted] = useState("");
  const linkError = useLinkError();
  const isAnonymous = me?.role === "guest";
  const [, navigate] = useLocation();

  async function submit() {
    const invite = inviteFrom(pasted);
    if (invite === undefined) await signIn(tokenFrom(pasted));
    else navigate(`/join#${invite}`);
  }

  return (
    <PlainPage
      title={isAnonymous ? "Sign in to keep your apps" : "Sign in to Takeback"}
      message={
        isAnonymous
          ? "What you made as a guest comes with you. With no account yet, ask this server's owner for an invitation."
          : "Apps here are private. With no account yet, ask this server's owner for an invitation."
      }
    >
      {wasSignedIn && !linkError && (
        <Callout tone="warn" role="alert">
          You have been signed out: your access was ended, or has run out. What you typed is kept.
        </Callout>
      )}
      <ErrorCallout>
        {linkError ?? (methods?.failure && `Signing in with ${methods.oidc} did not work: ${methods.failure}`)}
      </ErrorCallout>
      {methods?.oidc && (
        <>
          <Button look="primary" icon={LogIn} className="w-full" onClick={() => location.assign("/auth/oidc")}>
            <span className="truncate">Continue with {methods.oidc}</span>
          </Button>
          <p className="flex items-center gap-3 text-xs text-muted before:flex-1 before:border-t before:border-line after:flex-1 after:border-t after:border-line">
            or
          </p>
        </>
      )}
      <Form action="Sign in" look={methods?.oidc ? "outline" : "primary"} layout="wide" onSubmit={submit}>
        <Field
          label="Link or token"
          hint={
            <>
              If you run this server, <code>takeback serve</code> printed your link when it started.
            </>
          }
          value={pasted}
          onValue={setPasted}
          required
          autoFocus={!methods?.oidc}
        />
      </Form>
      {me ? (
        <Link href="/" className="link">
          Back to your apps
        </Link>
      ) : (
        methods?.guests && (
          <button type="button" className="link" onClick={startOver}>
            Build as a guest instead
          </button>
        )
      )}
    </PlainPage>
  );
}

/** Why the sign-in link failed. The server does not pass that to the page, so the page tries the token itself. */
function useLinkError(): string | undefined {
  const token = useStore(linkToken);
  return useQuery({
    queryKey: ["/auth/token"],
    queryFn: () => signIn(token ?? ""),
    enabled: token !== null,
    refetchOnWindowFocus: false,
  }).error?.message;
}
