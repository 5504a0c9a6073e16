import { Settings } from "lucide-react";
import { Link } from "wouter";
import { LogoMark } from "../ui/Logo";
import { ThemeMenu } from "./ThemeMenu";

/** The top of every page but an app's. */
export function TopBar() {
  return (
    <header className="flex h-16 items-center gap-1 px-4 sm:px-6">
      <Link href="/" className="mr-auto flex items-center gap-2.5 rounded-lg text-lg font-semibold tracking-tight">
        <LogoMark />
        Takeback
      </Link>
      <ThemeMenu />
      <Link
        href="/settings"
        className="flex h-9 items-center gap-1.5 rounded-lg px-3 font-medium text-muted transition hover:bg-well hover:text-ink"
      >
        <Settings />
        Settings
      </Link>
    </header>
  );
}
