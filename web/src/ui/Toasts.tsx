import clsx from "clsx";
import { X } from "lucide-react";
import { useStore } from "../lib/store";
import { Button, IconButton } from "./Button";
import { tones } from "./Callout";
import { dismiss, type Toast, toasts } from "./toast";

export function Toasts() {
  return (
    <div
      aria-live="polite"
      className="pointer-events-none fixed inset-x-3 z-40 mx-auto max-w-md space-y-2 max-lg:top-16 lg:bottom-6"
    >
      {useStore(toasts).map((toast) => (
        <ToastCard key={toast.title} toast={toast} />
      ))}
    </div>
  );
}

function ToastCard({ toast }: { toast: Toast }) {
  const { Icon, text } = tones[toast.tone];
  const { action } = toast;
  return (
    <div className="pointer-events-auto flex animate-rise gap-2.5 rounded-xl border bg-card p-2 pl-3.5 shadow-float">
      <Icon className={clsx("mt-2", text)} />
      <div className="min-w-0 flex-1 space-y-1.5 py-1.25 wrap-anywhere">
        <p className="font-medium">{toast.title}</p>
        {toast.details && (
          <p className="max-h-64 overflow-y-auto whitespace-pre-line text-muted">{toast.details.join("\n")}</p>
        )}
        {action && (
          <Button
            small
            onClick={() => {
              dismiss(toast);
              action.run();
            }}
          >
            {action.label}
          </Button>
        )}
      </div>
      <IconButton icon={X} label="Dismiss" onClick={() => dismiss(toast)} />
    </div>
  );
}
