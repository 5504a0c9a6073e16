type Keys = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "shiftKey" | "altKey">;

/** Elements in which Ctrl+Z undoes typing, not a version: fields, editors and terminals. */
const OWN_UNDO = [
  "input:not([type=checkbox], [type=radio], [type=range], [type=file])",
  "textarea",
  "[contenteditable]",
  ".cm-editor",
  ".xterm",
].join();

export function shortcutMove({ key, code, ctrlKey, metaKey, shiftKey, altKey }: Keys): "undo" | "redo" | null {
  if (altKey || !(ctrlKey || metaKey)) return null;
  // On a non-Latin keyboard, shortcuts go by the key's position in QWERTY.
  const letter = (/^[^\p{Script=Latin}\p{P}\p{S}]$/u.test(key) ? code.replace("Key", "") : key).toLowerCase();
  if (letter === "z") return shiftKey ? "redo" : "undo";
  return letter === "y" && ctrlKey && !shiftKey ? "redo" : null;
}

/** Whether the keys are meant for something else, or a dialog hides the app that they would change. */
export function isMeantForSomethingElse({ target, defaultPrevented }: KeyboardEvent): boolean {
  const inText = target instanceof Element && target.closest(OWN_UNDO);
  return defaultPrevented || Boolean(inText || document.querySelector("[role=dialog], [role=alertdialog]"));
}
