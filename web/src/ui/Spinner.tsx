import clsx from "clsx";
import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";

export function Spinner({ className }: { className?: string }) {
  return <LoaderCircle className={clsx("animate-spin", className)} />;
}

/** A spinner with words that say what is being waited for. */
export function Loading({ children, className }: { children: ReactNode; className?: string }) {
  return (
    <p role="status" className={clsx("flex animate-late items-center gap-2 text-muted", className)}>
      <Spinner className="text-accent" />
      <span className="min-w-0 wrap-anywhere">{children}</span>
    </p>
  );
}
