import { type ComponentProps, type ReactNode, useId } from "react";
import "./kit.css";

interface Labelling {
  label: string;
  hint?: string;
  /** Goes on the box around the label and the control. */
  className?: string;
}

type Props<Tag extends "input" | "textarea" | "select"> = Labelling & ComponentProps<Tag>;
type Control = (ids: { id: string; "aria-describedby"?: string }) => ReactNode;

function Labelled({ label, hint, className = "", children }: Labelling & { children: Control }) {
  const id = useId();
  return (
    <div className={`kit-field ${className}`}>
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <p id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}

export function Field({ label, hint, className, ...input }: Props<"input">) {
  return <Labelled {...{ label, hint, className }}>{(ids) => <input {...ids} {...input} />}</Labelled>;
}

export function TextArea({ label, hint, className, ...area }: Props<"textarea">) {
  return <Labelled {...{ label, hint, className }}>{(ids) => <textarea rows={3} {...ids} {...area} />}</Labelled>;
}

export function Select({ label, hint, className, ...select }: Props<"select">) {
  return <Labelled {...{ label, hint, className }}>{(ids) => <select {...ids} {...select} />}</Labelled>;
}

export function Checkbox({ label, className = "", ...input }: Omit<Props<"input">, "hint">) {
  return (
    <label className={`kit-checkbox ${className}`}>
      <input type="checkbox" {...input} />
      {label}
    </label>
  );
}
