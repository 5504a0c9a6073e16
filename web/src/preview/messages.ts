import { type RefObject, useCallback, useEffect, useEffectEvent } from "react";
import type { PickerCommand } from "../picker/messages";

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

/** Keeps picking or recording on while the caller is mounted. Returns what turns it on again, after a load. */
export function usePreviewMode({ iframe, origin }: PreviewFrame, type: PickerCommand["type"]) {
  const set = useCallback(
    (on: boolean) => iframe.current?.contentWindow?.postMessage({ type, on } satisfies PickerCommand, origin),
    [iframe, origin, type],
  );
  useEffect(() => {
    set(true);
    return () => set(false);
  }, [set]);
  return () => set(true);
}
