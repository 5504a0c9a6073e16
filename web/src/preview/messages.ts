import { type RefObject, useEffect, useEffectEvent } from "react";

/** The preview's iframe, and the origin of the app in it. */
export interface PreviewFrame {
  iframe: RefObject<HTMLIFrameElement | null>;
  origin: string;
}

/** Listens to messages from this preview only. The app can post anything, so the listener must check every field. */
export function usePreviewMessages(
  { iframe, origin }: PreviewFrame,
  onMessage: (data: Record<string, unknown>) => void,
) {
  const listener = useEffectEvent((event: MessageEvent) => {
    if (event.origin === origin && event.source === iframe.current?.contentWindow) onMessage(event.data ?? {});
  });
  useEffect(() => {
    addEventListener("message", listener);
    return () => removeEventListener("message", listener);
  }, []);
}
