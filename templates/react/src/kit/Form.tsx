import type { ReactNode } from "react";
import { useAction } from "./api";
import { Button } from "./Button";
import { Problem } from "./notices";

interface Props {
  /** The words on the button. */
  action: string;
  /** Gets the fields' text by their `name`, and all of it with any files. What it throws is shown in the form. */
  onSubmit(values: Record<string, string>, form: FormData): unknown;
  /** Use `danger` where the form, in a Dialog, asks before a deletion. */
  look?: "primary" | "danger";
  className?: string;
  children?: ReactNode;
}

/** It keeps what was typed if submitting fails, and resets its fields if that succeeds. */
export function Form({ action, onSubmit, look = "primary", className = "", children }: Props) {
  const submit = useAction(async (form: HTMLFormElement) => {
    const data = new FormData(form);
    const texts = [...data].filter((entry): entry is [string, string] => typeof entry[1] === "string");
    await onSubmit(Object.fromEntries(texts), data);
    form.reset();
  });
  return (
    <form
      className={`kit-form ${className}`}
      onSubmit={(event) => {
        event.preventDefault();
        // React passes events up through a dialog, to any form around it.
        event.stopPropagation();
        submit.mutate(event.currentTarget);
      }}
    >
      {children}
      <Problem error={submit.error} />
      <Button type="submit" look={look} busy={submit.isPending}>
        {action}
      </Button>
    </form>
  );
}
