import { useState } from "react";
import { MAX_IMAGE_BYTES } from "../api/limits";
import type { Picked } from "../picker/messages";
import { type PreviewFrame, usePreviewMessages, usePreviewMode } from "../preview/messages";
import { readPicked } from "./read";

export interface Pick {
  id: number;
  element: Picked;
  /** Undefined while it is being drawn. */
  picture?: Blob | null;
}

let nextId = 0;

/** Keeps the preview's picker on while the caller is mounted. At any other time, picks from the preview are ignored. */
export function usePicker(frame: PreviewFrame, onCancel: () => void) {
  const [ready, setReady] = useState(false);
  const [pick, setPick] = useState<Pick | null>(null);

  const turnOn = usePreviewMode(frame, "takeback:picking");
  usePreviewMessages(frame, ({ type, element, picture }) => {
    // A page that has loaded afresh knows nothing of the picker.
    if (type === "takeback:address" && !pick) turnOn();
    if (type === "takeback:pick-cancelled") onCancel();
    if (type === "takeback:picker-ready") {
      setReady(true);
      frame.iframe.current?.focus();
    }
    const picked = type === "takeback:picked" && readPicked(element);
    if (picked) setPick({ id: nextId++, element: picked });
    if (type === "takeback:picture") {
      const fits = picture instanceof Blob && picture.size <= MAX_IMAGE_BYTES;
      setPick((pick) => pick && { ...pick, picture: fits ? picture : null });
    }
  });

  return { ready, pick };
}
