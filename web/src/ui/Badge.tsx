import clsx from "clsx";
import type { ReactNode } from "react";

export function Badge({ accent, children }: { accent?: boolean; children: ReactNode }) {
  return (
    <span
      className={clsx(
        "inline-flex shrink-0 items-center gap-1 rounded-full px-2 text-xs font-medium [&>svg]:size-3",
        accent ? "bg-accent-soft text-accent" : "bg-well text-muted",
      )}
    >
      {children}
    </span>
  );
}
