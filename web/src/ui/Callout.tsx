import clsx from "clsx";
import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import { Children, type ReactNode } from "react";
import { Message } from "./Message";

export const tones = {
  info: { Icon: Info, text: "text-accent", fill: "bg-well" },
  warn: { Icon: TriangleAlert, text: "text-warn", fill: "bg-warn-soft" },
  danger: { Icon: CircleAlert, text: "text-danger", fill: "bg-danger-soft" },
};

export type Tone = keyof typeof tones;

export function Callout({ tone, role, children }: { tone: Tone; role?: "alert"; children: ReactNode }) {
  const { Icon, text, fill } = tones[tone];
  return (
    <div role={role} className={clsx("flex gap-2.5 rounded-xl px-3 py-2.5 text-left", fill)}>
      <Icon className={clsx("mt-0.75", text)} />
      <div className="min-w-0 flex-1 space-y-1.5 wrap-anywhere">
        {Children.map(children, (child) => (typeof child === "string" ? <Message text={child} /> : child))}
      </div>
    </div>
  );
}

/** Shows an error message, or nothing if there is none. */
export function ErrorCallout({ children }: { children?: string | null }) {
  if (!children) return null;
  return (
    <Callout tone="danger" role="alert">
      {children}
    </Callout>
  );
}
