import { clsx } from "clsx";
import type { ComponentProps, ReactNode } from "react";
import { useId } from "react";

interface Labelling {
  label: string;
  hint?: ReactNode;
}

interface FieldProps extends Labelling {
  onValue(value: string): void;
}

const NO_ASSISTANCE = { autoComplete: "off", autoCapitalize: "off", spellCheck: false };

export function Field({ label, hint, onValue, ...input }: FieldProps & ComponentProps<"input">) {
  return (
    <Labelled label={label} hint={hint}>
      {(ids) => (
        <input
          className="field"
          {...ids}
          {...NO_ASSISTANCE}
          onChange={({ target }) => onValue(target.value)}
          {...input}
        />
      )}
    </Labelled>
  );
}

export function TextAreaField({ label, hint, onValue, className, ...area }: FieldProps & ComponentProps<"textarea">) {
  return (
    <Labelled label={label} hint={hint}>
      {(ids) => (
        <textarea
          className={clsx("field block h-auto", className)}
          {...ids}
          {...NO_ASSISTANCE}
          onChange={({ target }) => onValue(target.value)}
          {...area}
        />
      )}
    </Labelled>
  );
}

export function SelectField({ label, hint, onValue, ...select }: FieldProps & ComponentProps<"select">) {
  return (
    <Labelled label={label} hint={hint}>
      {(ids) => <select className="field" {...ids} onChange={({ target }) => onValue(target.value)} {...select} />}
    </Labelled>
  );
}

type ControlIds = { id: string; "aria-describedby"?: string };

function Labelled({ label, hint, children }: Labelling & { children(ids: ControlIds): ReactNode }) {
  const id = useId();
  return (
    <div className="space-y-1 text-left">
      <label htmlFor={id} className="block font-medium wrap-anywhere">
        {label}
      </label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}
