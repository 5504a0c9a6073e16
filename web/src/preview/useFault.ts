import { type RefObject, useEffect, useState } from "react";
import { type Fault, readMessage } from "./fault";

/** However fast an app posts, the builder renders at most this often for it. */
const SHOW_EVERY_MS = 300;

/** The first fault of the code that the preview now runs, until it is dismissed. */
export function useFault(iframe: RefObject<HTMLIFrameElement | null>, previewUrl: string) {
  const [fault, setFault] = useState<Fault | null>(null);
  const [dismissed, setDismissed] = useState<string[]>([]);

  useEffect(() => {
    const { origin } = new URL(previewUrl);
    let first: Fault | null = null;
    let timer: number | undefined;

    function onMessage(event: MessageEvent) {
      if (event.origin !== origin || event.source !== iframe.current?.contentWindow) return;
      const message = readMessage(event.data);
      if (message?.type === "takeback:new-code") first = null;
      else if (message && !first && !dismissed.includes(message.message)) first = message;
      else return;
      timer ??= setTimeout(() => {
        timer = undefined;
        setFault(first);
      }, SHOW_EVERY_MS);
    }

    addEventListener("message", onMessage);
    return () => {
      removeEventListener("message", onMessage);
      clearTimeout(timer);
    };
  }, [iframe, previewUrl, dismissed]);

  function dismiss() {
    if (fault) setDismissed([...dismissed, fault.message]);
    setFault(null);
  }

  return { fault, dismiss };
}
