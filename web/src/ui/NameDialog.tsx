import { useState } from "react";
import { MAX_NAME_CHARS } from "../api/limits";
import { Dialog } from "./Dialog";
import { Field } from "./Field";
import { Form } from "./Form";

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
export function NameDialog({ title, description, action, initial, required, onSubmit, onClose }: Props) {
  const [name, setName] = useState(initial);
  return (
    <Dialog title={title} description={description} onClose={onClose}>
      <Form action={action} onSubmit={() => onSubmit(name.trim()).then(onClose)} onCancel={onClose}>
        <Field label="Name" value={name} onValue={setName} required={required} maxLength={MAX_NAME_CHARS} />
      </Form>
    </Dialog>
  );
}
