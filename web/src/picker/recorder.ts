// Runs in a preview while the maker records a journey. It only listens: the app gets every click and key.

import { computeAccessibleName } from "dom-accessibility-api";
import type { JourneyStep } from "../api/types";
import { EXAMPLE_PASSWORD, type PickerMessage } from "./messages";

const CHECKED = "input:is([type=checkbox], [type=radio])";
const PRESSED = `button, a[href], summary, ${CHECKED}, input:is([type=submit], [type=button], [type=reset]), [role]:is(${[
  "button",
  "link",
  "checkbox",
  "radio",
  "switch",
  "tab",
  "option",
  "menuitem",
  "combobox",
].map((role) => `[role=${role}]`)}):not(input)`;
const FILLED = "input, textarea, select, [contenteditable]";
const MAX_NAME_CHARS = 100;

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

/** A long name is cut between words, since a journey finds a control by some of its words too. */
function nameOf(element: Element): string {
  const name = (computeAccessibleName(element) || element.getAttribute("placeholder") || "").trim();
  return name.length > MAX_NAME_CHARS ? name.slice(0, MAX_NAME_CHARS).replace(/\s+\S*$/, "") : name;
}

/** If other controls have the same name: a text that is only in this one's row or card. */
function beside(control: Element, kind: string): string | undefined {
  const name = nameOf(control);
  const others = [...document.querySelectorAll(kind)].filter(
    (other) => other !== control && other.checkVisibility() && nameOf(other) === name,
  );
  if (others.length === 0) return;
  let row = control;
  while (row.parentElement && !others.some((other) => row.parentElement?.contains(other))) row = row.parentElement;
  const all = texts(document.body);
  return texts(row).find((text) => all.indexOf(text) === all.lastIndexOf(text));
}

function texts(root: Element): string[] {
  const [found, walker] = [[] as string[], document.createTreeWalker(root, NodeFilter.SHOW_TEXT)];
  while (walker.nextNode()) {
    const text = walker.currentNode.textContent?.trim();
    if (text && text.length <= MAX_NAME_CHARS && walker.currentNode.parentElement?.checkVisibility()) found.push(text);
  }
  return found;
}
