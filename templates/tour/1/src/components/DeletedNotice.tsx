import { X } from "lucide-react";

interface Props {
  what: string;
  onRestore: () => void;
  onDismiss: () => void;
}

export function DeletedNotice({ what, onRestore, onDismiss }: Props) {
  return (
    <div
      role="status"
      className="fixed inset-x-4 bottom-5 mx-auto flex max-w-sm items-center rounded-full bg-ink py-1 pr-1 pl-5 text-sm text-canvas shadow-xl"
    >
      <span className="min-w-0 flex-1 truncate">Deleted {what}</span>
      <button type="button" onClick={onRestore} className="h-11 rounded-full px-3 font-semibold hover:bg-canvas/15">
        Bring back
      </button>
      <button
        type="button"
        aria-label="Dismiss"
        onClick={onDismiss}
        className="grid size-11 place-items-center rounded-full hover:bg-canvas/15"
      >
        <X className="size-4" />
      </button>
    </div>
  );
}
