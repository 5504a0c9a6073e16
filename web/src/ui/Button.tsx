import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Spinner } from "./Spinner";

const looks = {
  primary: "bg-accent text-on-accent enabled:hover:brightness-110",
  outline: "border bg-card enabled:hover:bg-well",
  ghost: "text-muted enabled:hover:bg-well enabled:hover:text-ink aria-pressed:bg-well aria-pressed:text-ink",
  danger: "bg-danger text-card enabled:hover:brightness-110",
};

const shape =
  "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-lg font-medium transition disabled:opacity-45";

interface Props extends ComponentProps<"button"> {
  look?: keyof typeof looks;
  icon?: LucideIcon;
  small?: boolean;
  /** Shows a spinner in place of the icon and takes no clicks. */
  busy?: boolean;
}

/**
 * Scripts find the buttons "Send", "Stop", "Undo" and "Redo" by substring. So no other button's name may contain one of
 * those words, or any text from the maker or the model, who might write "stopwatch".
 */
export function Button({ look = "outline", icon: Icon, small, busy, disabled, className, children, ...rest }: Props) {
  return (
    <button
      type="button"
      disabled={disabled || busy}
      className={clsx(shape, looks[look], small ? "h-8 px-2.5 text-xs" : "h-9 px-3", className)}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  );
}

interface IconProps extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
}

export function IconButton({ icon: Icon, label, className, ...rest }: IconProps) {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={clsx(shape, looks.ghost, "size-8 pointer-coarse:size-9", className)}
      {...rest}
    >
      <Icon />
    </button>
  );
}
