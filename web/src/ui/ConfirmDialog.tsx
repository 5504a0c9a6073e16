import type { ReactNode } from "react";
import { FormDialog } from "./FormDialog";

interface Props {
  title: string;
  description: string;
  action: string;
  onConfirm(): Promise<unknown>;
  onClose(): void;
  children?: ReactNode;
}

/** Asks before something is taken away, and stays open if `onConfirm` fails. */
export function ConfirmDialog({ onConfirm, ...dialog }: Props) {
  return <FormDialog look="danger" onSubmit={onConfirm} {...dialog} />;
}
