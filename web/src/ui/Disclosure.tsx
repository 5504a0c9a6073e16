import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface Props {
  summary: ReactNode;
  startOpen?: boolean;
  className?: string;
  children: ReactNode;
}

/** A disclosure whose content is rendered only while it is open. */
export function Disclosure({ summary, startOpen = false, className, children }: Props) {
  const [open, setOpen] = useState(startOpen);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary
        className={clsx("flex items-center gap-2 -outline-offset-2 [&::-webkit-details-marker]:hidden", className)}
      >
        {summary}
        <ChevronRight className={clsx("size-3.5 text-muted transition-transform", open && "rotate-90")} />
      </summary>
      {open && children}
    </details>
  );
}
