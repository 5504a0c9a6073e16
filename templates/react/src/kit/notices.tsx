// What a part of the page shows in place of its data.
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import "./kit.css";

/** `children` say what to do next, and may hold a button. */
export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="kit-empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ children = "Loading…" }: { children?: ReactNode }) {
  return (
    <p role="status" className="kit-loading">
      <LoaderCircle className="kit-spinner" />
      {children}
    </p>
  );
}

/** Shows nothing if there is no error. */
export function Problem({ error }: { error: { message: string } | null | undefined }) {
  if (!error) return null;
  return (
    <p role="alert" className="kit-problem">
      {error.message}
    </p>
  );
}
