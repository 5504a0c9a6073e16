import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { MAX_NAME_CHARS } from "../api/limits";
import { Button } from "./Button";
import { Problem } from "./Callout";
import { Dialog, DialogActions } from "./Dialog";
import { Field } from "./Field";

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
  const submit = useMutation({ mutationFn: () => onSubmit(name.trim()), onSuccess: onClose, meta: { quiet: true } });
  return (
    <Dialog title={title} description={description} onClose={onClose}>
      <form
        className="space-y-4"
        onSubmit={(event) => {
          event.preventDefault();
          submit.mutate();
        }}
      >
        <Field label="Name" value={name} onValue={setName} required={required} maxLength={MAX_NAME_CHARS} />
        <Problem>{submit.error?.message}</Problem>
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" look="primary" busy={submit.isPending}>
            {action}
          </Button>
        </DialogActions>
      </form>
    </Dialog>
  );
}
