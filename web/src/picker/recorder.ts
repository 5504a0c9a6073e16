// Runs in a preview while the maker records a journey. It only listens: the app gets every click and key.

import type { JourneyStep } from "../api/types";
import { EXAMPLE_PASSWORD, type PickerMessage } from "./messages";
import { beside, CHECKED, FILLED, nameOf, PRESSED, texts } from "./names";

let session: AbortController | undefined;

export function setRecording(on: boolean, post: (message: PickerMessage) => void) {
  session?.abort();
  session = on ? new AbortController() : undefined;
  if (!session) return;
  const options = { capture: true, signal: session.signal };
  const record = (step: JourneyStep) => post({ type: "takeback:step", step });
  // Enter in a field makes the browser click the form's button, which is no step of its own.
  let followsEnter = false;

  function onClick({ target, isTrusted, detail }: MouseEvent) {
    if (!(target instanceof Element) || !isTrusted || (followsEnter && detail === 0)) return;
    const control = target.closest(PRESSED);
    // A label passes its click on to its control.
    if (!control && (target.closest(FILLED) || target.closest("label")?.control)) return;
    if (!control && getComputedStyle(target).cursor !== "pointer") return;
    const name = control ? nameOf(control) : (texts(target)[0] ?? "");
    if (name) record({ press: name, in: control ? beside(control, PRESSED) : undefined });
  }

  function onInput({ target, isTrusted }: Event) {
    if (!(target instanceof HTMLElement) || !isTrusted || target.matches(`${CHECKED}, [type=file]`)) return;
    const [name, within] = [nameOf(target), beside(target, FILLED)];
    if (!name) return;
    if (target instanceof HTMLSelectElement) {
      return record({ choose: name, with: target.selectedOptions[0]?.label ?? "", in: within });
    }
    const text = "value" in target ? String(target.value) : target.textContent;
    // A journey is saved in the app's code, which is no place for a password.
    const isPassword = target.matches("[type=password], [autocomplete*=password]");
    record({ fill: name, with: isPassword ? EXAMPLE_PASSWORD : text, in: within });
  }

  function onKeyDown({ key, target, isComposing }: KeyboardEvent) {
    followsEnter = key === "Enter" && target instanceof Element && target.matches(FILLED) && !target.matches(PRESSED);
    if (!isComposing && (followsEnter || key === "Escape")) record({ key });
  }

  addEventListener("click", onClick, options);
  addEventListener("input", onInput, options);
  addEventListener("keydown", onKeyDown, options);
  post({ type: "takeback:picker-ready" });
}
