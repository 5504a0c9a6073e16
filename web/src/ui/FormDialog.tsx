import type { ComponentProps } from "react";
import { Dialog } from "./Dialog";
import { Form } from "./Form";

interface Props extends Pick<ComponentProps<typeof Form>, "action" | "look" | "disabled" | "onSubmit" | "children"> {
  title: string;
  description: string;
  onClose(): void;
}

/** A dialog that is one form. It closes when `onSubmit` succeeds, and otherwise stays open and shows the error. */
export function FormDialog({ title, description, onSubmit, onClose, ...form }: Props) {
  return (
    <Dialog title={title} description={description} onClose={onClose}>
      <Form {...form} onSubmit={() => onSubmit().then(onClose)} onCancel={onClose} />
    </Dialog>
  );
}
