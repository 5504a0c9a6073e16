import { useState } from "react";
import { MAX_NAME_CHARS } from "../api/limits";
import { Field } from "./Field";
import { FormDialog } from "./FormDialog";

interface Props {
  title: string;
  description: string;
  action: string;
  initial: string;
  required?: boolean;
  onSubmit(name: string): Promise<unknown>;
  onClose(): void;
}

/** Asks for a name, and stays open with it if `onSubmit` fails. */
export function NameDialog({ initial, required, onSubmit, ...dialog }: Props) {
  const [name, setName] = useState(initial);
  return (
    <FormDialog {...dialog} onSubmit={() => onSubmit(name.trim())}>
      <Field label="Name" value={name} onValue={setName} required={required} maxLength={MAX_NAME_CHARS} />
    </FormDialog>
  );
}
