import { useMutation } from "@tanstack/react-query";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { ErrorCallout } from "./Callout";

const layouts = {
  stacked: { fields: "space-y-4", buttons: "flex justify-end gap-2" },
  /** The button stands beside the fields. */
  row: { fields: "flex items-end gap-2 *:not-last:min-w-0 *:not-last:flex-1", buttons: "flex *:h-10" },
  /** The buttons fill the width, as on a page that holds nothing else. */
  wide: { fields: "space-y-4", buttons: "flex gap-2 *:flex-1" },
};

interface Props {
  /** The label of the submit button. */
  action: string;
  look?: "primary" | "outline" | "danger";
  icon?: LucideIcon;
  layout?: keyof typeof layouts;
  disabled?: boolean;
  onSubmit(): Promise<unknown>;
  onCancel?(): void;
  /** More buttons, before the one that submits. */
  buttons?: ReactNode;
  children?: ReactNode;
}

/** A form whose submit button is busy while `onSubmit` runs, and which shows the error if that fails. */
export function Form({
  action,
  look = "primary",
  icon,
  layout = "stacked",
  disabled,
  onSubmit,
  onCancel,
  buttons,
  children,
}: Props) {
  // `onSubmit` may hold an API key or a token, so the mutation must not stay in the cache.
  const submit = useMutation({ mutationFn: onSubmit, meta: { quiet: true }, gcTime: 0 });
  const problem = <ErrorCallout>{submit.error?.message}</ErrorCallout>;
  return (
    <form
      className="space-y-2"
      onSubmit={(event) => {
        event.preventDefault();
        // React passes events up through portals, so a form around this dialog would be submitted too.
        event.stopPropagation();
        submit.mutate();
      }}
    >
      <div className={layouts[layout].fields}>
        {children}
        {layout !== "row" && problem}
        <div className={layouts[layout].buttons}>
          {onCancel && <Button onClick={onCancel}>Cancel</Button>}
          {buttons}
          <Button type="submit" look={look} icon={icon} disabled={disabled} busy={submit.isPending}>
            {action}
          </Button>
        </div>
      </div>
      {layout === "row" && problem}
    </form>
  );
}
