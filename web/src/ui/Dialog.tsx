import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useState } from "react";
import { IconButton } from "./Button";

interface Props {
  title: string;
  description: string;
  wide?: boolean;
  /** Fills the screen. Its children share the height, and do their own scrolling. */
  full?: boolean;
  /** Keeps its top edge in place, so that content that arrives late moves nothing above it. */
  pinned?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, description, wide, full, pinned, onClose, children }: Props) {
  const [opener] = useState(findOpener);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <div
          className={clsx(
            "fixed inset-0 z-30 flex justify-center bg-scrim p-3 max-lg:bottom-(--toasts-height,0px)",
            pinned ? "items-start sm:pt-[6dvh]" : "items-center",
          )}
        >
          <Radix.Content
            onCloseAutoFocus={() => opener?.focus()}
            className={clsx(
              "relative flex max-h-full w-full min-w-0 animate-rise flex-col rounded-2xl border bg-card shadow-float outline-none",
              full ? "h-dvh" : wide ? "max-w-4xl" : "max-w-md",
            )}
          >
            <div className="space-y-1 p-5 pr-12 pb-3 wrap-anywhere">
              <Radix.Title className="text-lg font-semibold tracking-tight">{title}</Radix.Title>
              <Radix.Description className="line-clamp-4 text-muted">{description}</Radix.Description>
            </div>
            <div
              className={clsx(
                full ? "flex min-h-0 flex-1 flex-col gap-2.5 p-3 pt-0" : "space-y-4 overflow-y-auto p-5 pt-1",
                pinned && "[scrollbar-gutter:stable]",
              )}
            >
              {children}
            </div>
            <IconButton icon={X} label="Close" onClick={onClose} className="absolute top-4 right-3" />
          </Radix.Content>
        </div>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** The element that gets the focus back on closing. A menu item is gone by then, so its menu's button is used. */
function findOpener(): HTMLElement | null {
  const focused = document.activeElement;
  const menuButton = focused?.closest("[role=menu]")?.getAttribute("aria-labelledby");
  if (menuButton) return document.getElementById(menuButton);
  return focused instanceof HTMLElement ? focused : null;
}

export function DialogActions({ children }: { children: ReactNode }) {
  return <div className="flex justify-end gap-2">{children}</div>;
}
