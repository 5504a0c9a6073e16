import { LoaderCircle } from "lucide-react";
import type { ComponentProps } from "react";
import "./kit.css";

interface Props extends ComponentProps<"button"> {
  look?: "primary" | "outline" | "ghost" | "danger";
  /** Shows a spinner, and takes no presses. */
  busy?: boolean;
}

export function Button({ look = "outline", busy, disabled, className = "", children, ...button }: Props) {
  return (
    <button
      type="button"
      data-look={look}
      disabled={disabled || busy}
      className={`kit-button ${className}`}
      {...button}
    >
      {busy && <LoaderCircle className="kit-spinner" />}
      {children}
    </button>
  );
}
