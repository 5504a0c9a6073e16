import { clsx } from "clsx";
import { X } from "lucide-react";
import { toast as queue } from "react-hot-toast/headless";
import { Button, IconButton } from "./Button";
import type { Tone } from "./Callout";
import { tones } from "./Callout";
import { Message } from "./Message";

export interface Toast {
  tone: Tone;
  title: string;
  details?: string[];
  action?: { label: string; run(): void };
}

const BRIEF_MS = 7_000;
/** A problem takes longer to read, and a button takes time to find. */
const LONG_MS = 15_000;

const titlesWithAction = new Set<string>();

/** Shows a message for a while, in place of one with the same title. What must last belongs in the chat. */
export function toast(message: Toast) {
  const { tone, title, action } = message;
  if (action) titlesWithAction.add(title);
  queue(<ToastCard {...message} />, { id: title, duration: tone === "info" && !action ? BRIEF_MS : LONG_MS });
}

export function dismissToast(title: string) {
  queue.remove(title);
}

export function dismissAllToasts() {
  queue.removeAll();
}

/** A toast's button acts on the app as it was when the toast appeared, so call this once the app has changed. */
export function dismissActionToasts() {
  for (const title of titlesWithAction) queue.remove(title);
  titlesWithAction.clear();
}

function ToastCard({ tone, title, details, action }: Toast) {
  const { Icon, text } = tones[tone];
  return (
    <div className="pointer-events-auto flex gap-2.5 border-t bg-card p-2 pl-3.5 lg:animate-rise lg:rounded-xl lg:border lg:shadow-float">
      <Icon className={clsx("mt-2", text)} />
      <div className="min-w-0 flex-1 space-y-1.5 py-1.25 wrap-anywhere">
        <p className="font-medium">
          <Message text={title} />
        </p>
        {details && (
          <p className="max-h-64 empty:hidden overflow-y-auto whitespace-pre-line text-muted">
            <Message text={details.join("\n")} />
          </p>
        )}
        {action && (
          <Button
            small
            onClick={() => {
              dismissToast(title);
              action.run();
            }}
          >
            {action.label}
          </Button>
        )}
      </div>
      <IconButton icon={X} label="Dismiss" onClick={() => dismissToast(title)} />
    </div>
  );
}
