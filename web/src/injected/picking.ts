import type * as Picker from "../picker/main";
import type { PickerCommand } from "../picker/messages";

const PICKER_PATH = "/__takeback/picker.js";
const SWITCHES = { "takeback:picking": "setPicking", "takeback:recording": "setRecording" } as const;

/** Fetches the picker when the builder first asks for it, and turns picking or recording on and off. */
export function listenForPickerCommands(builder: string) {
  let picker: Promise<typeof Picker> | undefined;
  addEventListener("message", async ({ source, origin, data }: MessageEvent<PickerCommand | null>) => {
    if (source !== parent || origin !== builder || !data || !Object.hasOwn(SWITCHES, data.type)) return;
    if (data.on) picker ??= import(/* @vite-ignore */ `${location.origin}${PICKER_PATH}`);
    (await picker)?.[SWITCHES[data.type]](data.on, (message) => parent.postMessage(message, builder));
  });
}
