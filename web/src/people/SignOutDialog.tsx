import { useQuery } from "@tanstack/react-query";
import type { User } from "../api/types";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { useMe } from "./me";
import { SignInFirst } from "./SignInFirst";
import { signInMethodsQuery, signOut } from "./session";

export default function SignOutDialog({ onClose }: { onClose(): void }) {
  const { role } = useMe();
  const provider = useQuery(signInMethodsQuery).data?.oidc;
  return (
    <ConfirmDialog
      title={role === "guest" ? "Sign out and lose your apps?" : "Sign out?"}
      description={describeSigningBackIn(role, provider)}
      action="Sign out"
      onConfirm={signOut}
      onClose={onClose}
    >
      {role === "guest" && <SignInFirst to="keep them" />}
    </ConfirmDialog>
  );
}

function describeSigningBackIn(role: User["role"], provider?: string | null): string {
  if (role === "guest")
    return "A guest is known only to this browser. Once you sign out, there is no way back to them.";
  const way =
    role === "owner"
      ? "the link that the server printed when it started"
      : `${provider ? `${provider} or ` : ""}a sign-in link, which you can make in your account first`;
  return `Your apps stay, and what you have typed but not sent is cleared. To come back you need ${way}.`;
}
