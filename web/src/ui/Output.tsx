import clsx from "clsx";
import { plainText } from "../lib/terminal";

/** What a program printed. `tail` keeps the end in view, as for a log. */
export function Output({ text, tail, className }: { text: string; tail?: boolean; className?: string }) {
  return (
    <div className={clsx("flex overflow-y-auto rounded-lg bg-well", tail ? "flex-col-reverse" : "flex-col", className)}>
      <pre className="p-3 text-left text-xs whitespace-pre-wrap wrap-anywhere">{plainText(text)}</pre>
    </div>
  );
}
