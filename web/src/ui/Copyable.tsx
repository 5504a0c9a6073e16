import { Check, Copy } from "lucide-react";
import { useRef, useState } from "react";
import { IconButton } from "./Button";

/** Text with a button that copies it. `what` completes the button's name, as in "Copy the link". */
export function Copyable({ text, what }: { text: string; what: string }) {
  const [copied, setCopied] = useState<string>();
  const code = useRef<HTMLElement>(null);

  async function copy() {
    // Over plain HTTP there is no clipboard to write to, so the text is left selected.
    if (code.current) getSelection()?.selectAllChildren(code.current);
    await navigator.clipboard?.writeText(text).then(
      () => setCopied(text),
      () => {},
    );
  }

  const isCopied = copied === text;
  return (
    <div className="flex items-start gap-2 rounded-lg bg-well py-1.5 pr-1.5 pl-3">
      <code ref={code} className="min-w-0 flex-1 self-center text-xs break-all whitespace-pre-wrap">
        {text}
      </code>
      <IconButton icon={isCopied ? Check : Copy} label={isCopied ? "Copied" : `Copy the ${what}`} onClick={copy} />
    </div>
  );
}
