import clsx from "clsx";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import { IconButton } from "./Button";

export function Menu({ label, children }: { label: string; children: ReactNode }) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <IconButton icon={Ellipsis} label={label} />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="end"
          sideOffset={4}
          collisionPadding={8}
          className="z-20 min-w-52 animate-rise rounded-xl border bg-card p-1 shadow-float outline-none"
        >
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

interface ItemProps {
  icon: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
  onSelect(): void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, danger, children, ...item }: ItemProps) {
  return (
    <DropdownMenu.Item
      className={clsx(
        "flex h-9 cursor-pointer items-center gap-2.5 rounded-lg px-2.5 outline-none",
        "data-disabled:cursor-default data-disabled:opacity-45 data-highlighted:bg-well",
        danger && "text-danger",
      )}
      {...item}
    >
      <Icon className={clsx(!danger && "text-muted")} />
      {children}
    </DropdownMenu.Item>
  );
}

export function MenuSeparator() {
  return <DropdownMenu.Separator className="m-1 border-t" />;
}
