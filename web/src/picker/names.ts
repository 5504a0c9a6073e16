// How a journey names a control.

import { computeAccessibleName } from "dom-accessibility-api";

export const CHECKED = "input:is([type=checkbox], [type=radio])";
export const PRESSED = `button, a[href], summary, ${CHECKED}, input:is([type=submit], [type=button], [type=reset]), [role]:is(${[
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
export const FILLED = "input, textarea, select, [contenteditable]";
const MAX_NAME_CHARS = 100;

/** A long name is cut between words, since a journey finds a control by some of its words too. */
export function nameOf(element: Element): string {
  const name = (computeAccessibleName(element) || element.getAttribute("placeholder") || "").trim();
  return name.length > MAX_NAME_CHARS ? name.slice(0, MAX_NAME_CHARS).replace(/\s+\S*$/, "") : name;
}

/** If other controls have the same name: a text that is only in this one's row or card. */
export function beside(control: Element, kind: string): string | undefined {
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

export function texts(root: Element): string[] {
  const [found, walker] = [[] as string[], document.createTreeWalker(root, NodeFilter.SHOW_TEXT)];
  while (walker.nextNode()) {
    const text = walker.currentNode.textContent?.trim();
    if (text && text.length <= MAX_NAME_CHARS && walker.currentNode.parentElement?.checkVisibility()) found.push(text);
  }
  return found;
}
