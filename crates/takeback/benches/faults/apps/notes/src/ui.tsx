import type { ComponentProps } from "react";

export function Button(props: ComponentProps<"button">) {
  const look = "min-h-11 rounded-lg border bg-surface px-4 disabled:opacity-50 aria-pressed:border-accent";
  return <button type="button" className={look} {...props} />;
}

export function Field({ label, ...props }: { label: string } & ComponentProps<"input">) {
  return (
    <label className="grid gap-1">
      {label}
      <input required className="h-11 w-full rounded-lg border bg-surface px-3" {...props} />
    </label>
  );
}
