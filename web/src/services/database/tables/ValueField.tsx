import clsx from "clsx";
import { type KeyboardEvent, useId, useState } from "react";
import type { Column } from "./requests";

/** Text, NULL, or `undefined` for the column's default. */
type Value = string | null | undefined;

interface Props {
  column: Column;
  value: Value;
  /** Only a new row can leave a column to its default. */
  isNew: boolean;
  autoFocus: boolean;
  onValue(value: Value): void;
}

const EXAMPLES: Partial<Record<Column["kind"], string>> = {
  date: "2025-01-31",
  timestamp: "2025-01-31 18:30",
  time: "18:30",
};

function caretToEnd(area: HTMLTextAreaElement | null) {
  area?.setSelectionRange(area.value.length, area.value.length);
}

/** Enter presses the form's button, and so does nothing while that is disabled. Shift+Enter starts a new line. */
function pressOnEnter(event: KeyboardEvent<HTMLTextAreaElement>) {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.querySelector<HTMLElement>("[type=submit]")?.click();
}

/** One column's value in the form for a row. */
export function ValueField({ column, value, isNew, autoFocus, onValue }: Props) {
  const id = useId();
  const { name, type, kind, is_key, is_nullable, is_read_only } = column;
  // What comes back when Null or Default is unticked.
  const [lastText, setLastText] = useState("");
  if (typeof value === "string" && value !== lastText) setLastText(value);
  const mayDefault = isNew && column.has_default;
  const choices = kind === "boolean" ? ["true", "false"] : column.choices;
  const absent = value === null ? "null" : is_read_only ? "automatic" : mayDefault ? "default" : "";
  // Only text can be empty. Any other field that is cleared has no value.
  const cleared = kind === "text" ? "" : mayDefault ? undefined : null;
  const control = {
    id,
    autoFocus,
    value: value ?? "",
    onChange: ({ target }: { target: { value: string } }) => onValue(target.value || cleared),
  };
  return (
    <div className="space-y-1">
      <div className="flex min-h-6 items-center gap-2">
        <label htmlFor={id} className="font-medium wrap-anywhere">
          {name}
        </label>
        <span className="min-w-0 flex-1 truncate text-xs text-muted">
          {[type, is_key && "key", is_read_only && "set by the database", EXAMPLES[kind] && `like ${EXAMPLES[kind]}`]
            .filter(Boolean)
            .join(" · ")}
        </span>
        {mayDefault && !is_read_only && (
          <Toggle
            label="Default"
            of={name}
            isOn={value === undefined}
            onChange={(on) => onValue(on ? undefined : lastText)}
          />
        )}
        {is_nullable && !is_read_only && (
          <Toggle label="Null" of={name} isOn={value === null} onChange={(on) => onValue(on ? null : lastText)} />
        )}
      </div>
      {choices.length > 0 && !is_read_only ? (
        <select className={clsx("field", !value && "text-muted italic")} {...control}>
          {!value && <option value="">{absent}</option>}
          {choices.map((choice) => (
            <option key={choice} value={choice} className="text-ink not-italic">
              {choice}
            </option>
          ))}
        </select>
      ) : (
        <textarea
          rows={1}
          readOnly={is_read_only}
          placeholder={value === "" ? "" : absent}
          autoCapitalize="off"
          spellCheck={false}
          className="field block field-sizing-content h-auto max-h-48 min-h-10 resize-none py-2 placeholder:italic read-only:bg-well read-only:text-muted"
          onKeyDown={pressOnEnter}
          ref={caretToEnd}
          {...control}
        />
      )}
    </div>
  );
}

function Toggle({
  label,
  of,
  isOn,
  onChange,
}: {
  label: string;
  of: string;
  isOn: boolean;
  onChange(on: boolean): void;
}) {
  return (
    <label className="flex shrink-0 items-center gap-1.5 py-1 text-xs text-muted">
      <input
        type="checkbox"
        aria-label={`${label} for ${of}`}
        className="size-4 accent-accent"
        checked={isOn}
        onChange={({ target }) => onChange(target.checked)}
      />
      {label}
    </label>
  );
}
