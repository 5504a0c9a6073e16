import type * as Picker from "../picker/main";
import type { PickerCommand } from "../picker/messages";

const PICKER_PATH = "/__takeback/picker.js";

/** Fetches the picker when the builder first asks for it, and turns it on and off. */
export function listenForPickerCommands(builder: string) {
  let picker: Promise<typeof Picker> | undefined;
  addEventListener("message", async ({ source, origin, data }: MessageEvent<PickerCommand | null>) => {
    if (source !== parent || origin !== builder || data?.type !== "takeback:picking") return;
    if (data.on) picker ??= import(/* @vite-ignore */ `${location.origin}${PICKER_PATH}`);
    (await picker)?.setPicking(data.on, (message) => parent.postMessage(message, builder));
  });
}
