import { EyeOff } from "lucide-react";
import { lazy, type ReactNode, useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { Lazy } from "../ui/Lazy";
import { useWorkspace } from "../workspace/context";
import { findKey } from "./findKey";

const RedactDialog = lazy(() => import("./RedactDialog"));

/** Adds a Redact button to a message. It shows on hover, or always if the message seems to contain a key. */
export function Redactable({ message, children }: { message: string; children: ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  const key = findKey(message);
  if (useWorkspace().access !== "own") return children;
  return (
    <>
      <div className="group relative max-w-full">
        {children}
        {!key && (
          <IconButton
            icon={EyeOff}
            label="Redact"
            onClick={() => setOpen(true)}
            className="absolute right-full bottom-0.5 opacity-0 group-hover:opacity-100 focus-visible:opacity-100 pointer-coarse:opacity-60"
          />
        )}
      </div>
      {key && (
        <p className="flex items-center gap-2 text-xs text-muted">
          That looks like a key.
          <Button small icon={EyeOff} onClick={() => setOpen(true)}>
            Redact
          </Button>
        </p>
      )}
      {isOpen && (
        <Lazy>
          <RedactDialog initial={key} onClose={() => setOpen(false)} />
        </Lazy>
      )}
    </>
  );
}
