import { CircleUser, LogOut, MailCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request } from "../api";
import { Button } from "../Button";
import { Dialog } from "../Dialog";
import { Menu, MenuItem } from "../Menu";
import { toast } from "../toast";
import { SignIn } from "./SignIn";
import { broughtTo, signOut, useUser } from "./user";

/** For the app's header. It offers a visitor the sign-in forms, and a user a menu, to which `children` add items. */
export function AccountMenu({ children }: { children?: ReactNode }) {
  const user = useUser();
  const [isOpen, setIsOpen] = useState(() => Boolean(broughtTo("dialog")));
  if (user === undefined) return null;
  if (user === null) {
    return (
      <>
        <Button aria-haspopup="dialog" onClick={() => setIsOpen(true)}>
          <CircleUser />
          Account
        </Button>
        {isOpen && (
          <Dialog title="Your account" onClose={() => setIsOpen(false)}>
            <SignIn place="dialog" />
          </Dialog>
        )}
      </>
    );
  }
  const showError = (error: Error) => toast.error(error.message);
  const confirm = () =>
    request("POST", "/api/auth/send-verification-email", { email: user.email }).then(
      () => toast(`Look for an email to ${user.email}.`),
      showError,
    );
  const button = (
    <Button look="ghost">
      <CircleUser />
      <span className="max-w-32 truncate">{user.name || user.email}</span>
    </Button>
  );
  return (
    <Menu button={button}>
      {children}
      {!user.emailVerified && (
        <MenuItem onSelect={confirm}>
          <MailCheck />
          Confirm my email
        </MenuItem>
      )}
      <MenuItem onSelect={() => signOut().catch(showError)}>
        <LogOut />
        Sign out
      </MenuItem>
    </Menu>
  );
}
