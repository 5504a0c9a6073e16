import { DropdownMenu } from "radix-ui";
import type { ComponentProps, ReactElement, ReactNode } from "react";
import "./kit.css";

/** `button` opens it, and `children` are `MenuItem`s. */
export function Menu({ button, children }: { button: ReactElement; children: ReactNode }) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{button}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content align="end" sideOffset={6} collisionPadding={8} className="kit-menu">
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

/** `onSelect` is called when it is chosen. */
export function MenuItem({ className = "", ...item }: ComponentProps<typeof DropdownMenu.Item>) {
  return <DropdownMenu.Item className={`kit-menu-item ${className}`} {...item} />;
}
