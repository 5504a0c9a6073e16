import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Empty, Loading } from "../notices";
import { SignIn } from "./SignIn";
import { useUser } from "./user";

/** Shows its children to a user, and the sign-in forms to a visitor. It hides them only: routes need their own guard. */
export function SignedIn({ onlyFor, children }: { onlyFor?: string; children: ReactNode }) {
  const user = useUser();
  if (user === undefined) return <Loading />;
  if (user === null) {
    return (
      <section className="kit-narrow">
        <h2>Your account</h2>
        <SignIn place="page" />
      </section>
    );
  }
  if (!onlyFor || [onlyFor, "admin"].includes(user.role)) return children;
  return (
    <Empty icon={Lock} title="This is not for your account">
      You are signed in as {user.email}.
    </Empty>
  );
}
