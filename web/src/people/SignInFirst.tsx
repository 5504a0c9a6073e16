import { Link } from "wouter";
import { Callout } from "../ui/Callout";

/** What a guest sees in place of something that needs an account. */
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
