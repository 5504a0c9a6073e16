import type { ReactNode } from "react";

/** A titled section of a dialog or a settings page, with a rule above it. */
export function Section({ title, hint, children }: { title: string; hint?: ReactNode; children?: ReactNode }) {
  return (
    <section aria-label={title} className="space-y-3 not-first:border-t not-first:pt-4">
      <div>
        <h3 className="font-semibold">{title}</h3>
        {hint && <p className="text-xs text-muted">{hint}</p>}
      </div>
      {children}
    </section>
  );
}
