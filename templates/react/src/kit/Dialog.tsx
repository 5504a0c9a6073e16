import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Button } from "./Button";

/** It is open for as long as it is rendered. On a phone it rises from the bottom. */
export function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ReactNode }) {
  const [opener] = useState(document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="kit-scrim">
          <Radix.Content
            aria-describedby={undefined}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
            className="kit-dialog"
          >
            <Radix.Title>{title}</Radix.Title>
            {children}
            <Button look="ghost" aria-label="Close" className="kit-close" onClick={onClose}>
              <X />
            </Button>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}
