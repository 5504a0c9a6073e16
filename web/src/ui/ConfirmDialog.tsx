import type { ReactNode } from "react";
import { Dialog } from "./Dialog";
import { Form } from "./Form";

interface Props {
  title: string;
  description: string;
  action: string;
  onConfirm(): Promise<unknown>;
  onClose(): void;
  children?: ReactNode;
}

/** Asks before something is taken away, and stays open if `onConfirm` fails. */
export function ConfirmDialog({ action, onConfirm, children, ...dialog }: Props) {
  return (
    <Dialog {...dialog}>
      <Form action={action} look="danger" onSubmit={() => onConfirm().then(dialog.onClose)} onCancel={dialog.onClose}>
        {children}
      </Form>
    </Dialog>
  );
}
