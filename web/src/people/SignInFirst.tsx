import { Link } from "wouter";
import { Callout } from "../ui/Callout";

/** What an anonymous user sees in place of a feature that needs an account. */
export function SignInFirst({ to }: { to: string }) {
  return (
    <Callout tone="info">
      <p>
        You are building as a guest.{" "}
        <Link href="/sign-in" className="link">
          Sign in to {to}
        </Link>
        . Your apps come with you.
      </p>
    </Callout>
  );
}
