import { PlainPage } from "../shell/PlainPage";
import { Callout } from "../ui/Callout";
import { Form } from "../ui/Form";
import { linkToken } from "./link";
import { useMe } from "./me";
import { signIn } from "./session";

/** Asks a signed-in user before following a sign-in link, since any site can send a browser to one. */
export default function LinkPage({ token }: { token: string }) {
  const me = useMe();
  const isAnonymous = me.role === "guest";
  return (
    <PlainPage
      title="Sign in with this link?"
      message={
        isAnonymous
          ? "The apps that you made as a guest will move to the account that the link is for."
          : `You are signed in as ${me.name}. The link is not for that account, so it signs you out of it, and what you have typed but not sent is cleared.`
      }
    >
      <Callout tone="warn">
        Go on only if the link is your own. Whoever else has it can open all that is in its account.
      </Callout>
      <Form action="Sign in" layout="wide" onSubmit={() => signIn(token)} onCancel={() => linkToken.set(null)} />
    </PlainPage>
  );
}
