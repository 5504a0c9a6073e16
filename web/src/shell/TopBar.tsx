import { Settings } from "lucide-react";
import { use } from "react";
import { Link } from "wouter";
import { AccountMenu } from "../people/AccountMenu";
import { MeContext } from "../people/me";
import { LogoMark } from "../ui/Logo";
import { ThemeMenu } from "./ThemeMenu";

/** The top of every page but an app's. */
export function TopBar() {
  const me = use(MeContext);
  return (
    <header className="flex h-16 items-center gap-1 px-4 sm:px-6">
      <Link href="/" className="mr-auto flex items-center gap-2.5 rounded-lg text-lg font-semibold tracking-tight">
        <LogoMark />
        Takeback
      </Link>
      <ThemeMenu />
      {me && (
        <>
          <AccountMenu />
          <Link
            href="/settings"
            className="flex h-9 items-center gap-1.5 rounded-lg px-2 font-medium text-muted transition hover:bg-well hover:text-ink sm:px-3"
          >
            <Settings />
            <span className="max-sm:sr-only">Settings</span>
          </Link>
        </>
      )}
      {(!me || me.role === "guest") && (
        <Link
          href="/sign-in"
          className="ml-1 flex h-9 shrink-0 items-center rounded-lg border bg-card px-3 font-medium transition hover:bg-well"
        >
          <span>Sign in{me && <span className="max-sm:sr-only"> to keep your apps</span>}</span>
        </Link>
      )}
    </header>
  );
}
