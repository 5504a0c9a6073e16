// The controls that are worth trying on the page as it is now.

import type { JourneyStep } from "../../api/types";
import { beside, nameOf, PRESSED, texts } from "../../picker/names";
import { FIELDS, fieldBoxOf, formSentBy, stepsToFill, stepToChange } from "./forms";
import { FRAME, isVisible, pageOf, tagPath, visible } from "./page";
import { SEARCH } from "./values";

/** The inspector tries them in this order. */
type Kind = "button" | "field" | "close" | "link" | "delete" | "sign_in" | "sign_up" | "sign_out";

export interface Control {
  /** The same control has the same key when the page is opened again. */
  key: string;
  name: string;
  kind: Kind;
  /** Where a link leads. */
  page?: string;
}

/** Of controls that look alike, such as those of a list's rows, only a few are tried. */
const MAX_IN_ROWS = 3;
const MAX_ALIKE = 16;

let found = new Map<string, Element>();

export function listControls(): Control[] {
  found = new Map();
  const [controls, alike] = [[] as Control[], new Map<string, number>()];
  const top = visible(document, "dialog:modal, [aria-modal=true]").at(-1) ?? document.body;
  for (const element of top.querySelectorAll<HTMLElement>("*")) {
    if (!isUsable(element)) continue;
    const inRow = isInRow(element);
    const looks = `${tagPath(element)} ${element.getAttribute("class")}`;
    const count = alike.get(looks) ?? 0;
    if (count >= (inRow ? MAX_IN_ROWS : MAX_ALIKE)) continue;
    const control = describe(element, inRow);
    if (!control || found.has(control.key) || isCovered(element)) continue;
    alike.set(looks, count + 1);
    found.set(control.key, element);
    controls.push(control);
  }
  return controls;
}

/** The steps that use one of the controls that were listed last. There are none if it has gone. */
export function stepsFor(key: string, serial: number): JourneyStep[] {
  const element = found.get(key);
  if (!element?.isConnected) return [];
  if (element.matches(FIELDS)) {
    const step = stepToChange(element, serial);
    const isOneLine = element.matches("input:not([type=range], [type=color])");
    if (!step) return [];
    // A search is tried with nothing to find too.
    const steps = step.with === SEARCH ? [{ ...step, with: "qzx" }, step] : [step];
    return steps.flatMap((step) => (isOneLine ? [step, { key: "Enter" }] : [step]));
  }
  const box = labelOf(element).match(CLOSES) ? undefined : fieldBoxOf(element);
  return [...(box ? stepsToFill(box, serial) : []), { press: labelOf(element), in: beside(element, PRESSED) }];
}

const CLOSES = /^(cancel|close|dismiss|back|×|✕)(\s|$)/i;

function isUsable(element: HTMLElement): boolean {
  if (element.matches(FIELDS)) {
    // Its form's button fills it in.
    return isVisible(element) && !element.closest("form")?.querySelector("button:not([type=button]), [type=submit]");
  }
  // React gives `onclick` to each element that has an `onClick`.
  const isPressed = element.matches(PRESSED) || (element.onclick && !element.querySelector(`${PRESSED}, ${FIELDS}`));
  if (!isPressed || !isVisible(element) || element.closest("[inert], [aria-hidden=true]")) return false;
  if (element.matches(":disabled, [aria-disabled=true]")) {
    // Filling in its fields may enable it.
    return visible<HTMLInputElement>(fieldBoxOf(element) ?? element, FIELDS).some(({ value }) => value === "");
  }
  const action = formSentBy(element)?.getAttribute("action") ?? "";
  if (/^(https?:)?\/\//.test(action)) return false;
  if (!(element instanceof HTMLAnchorElement) || !element.href) return true;
  const isFile = element.hasAttribute("download") || /^\/api\/|\.(?!html?$)[a-z]{2,4}$/.test(element.pathname);
  return element.origin === location.origin && element.target !== "_blank" && !isFile;
}

function describe(element: HTMLElement, inRow: boolean): Control | undefined {
  const name = labelOf(element);
  if (!name) return;
  const kind = kindOf(element, name);
  if (element instanceof HTMLAnchorElement && element.href && element.getAttribute("href") !== "#") {
    return { key: `link ${element.pathname}${element.search}${element.hash}`, name, kind, page: pageOf(element) };
  }
  // "Delete Yoga" and "Delete Judo" are one control, and so are "Cart (1)" and "Cart (2)".
  const words = inRow ? name.split(" ")[0] : name.length > 1 ? name.replace(/\d+/g, "") : name;
  const place = element.closest(FRAME) && !element.closest("main") ? "" : pageOf(location);
  // Each step of a form in several steps has a "Next" of its own.
  const form = !inRow && kind !== "field" && element.closest("form");
  const fields = form ? visible(form, "input, select, textarea").slice(0, 1).map(nameOf) : [];
  return { key: `${place} ${tagPath(element)} ${words} ${fields}`, name, kind };
}

function labelOf(element: Element): string {
  return element.matches(`${PRESSED}, ${FIELDS}`) ? nameOf(element) : (texts(element)[0] ?? "");
}

function kindOf(element: Element, name: string): Kind {
  if (element.matches(FIELDS)) return "field";
  if (/\b(sign|log) ?(out|off)\b|\bdelete .*account\b/i.test(name)) return "sign_out";
  if (element.matches("a[href]")) return "link";
  if (fieldBoxOf(element)?.querySelector("[type=password]"))
    return /\b(sign|log) ?in\b/i.test(name) ? "sign_in" : "sign_up";
  if (/\b(delete|remove|erase|empty|archive|clear all)\b/i.test(name)) return "delete";
  return CLOSES.test(name) ? "close" : "button";
}

function isInRow(element: Element): boolean {
  if (element.closest("nav, footer, [role=menu], [role=tablist]")) return false;
  if (element.closest("li, tr, article")) return true;
  if (element instanceof HTMLAnchorElement && pageOf(element).includes(":id")) return true;
  for (let card = element.parentElement; card && card !== document.body; card = card.parentElement) {
    const { className, localName } = card;
    const twins = [...(card.parentElement?.children ?? [])].filter(
      (other) => other.localName === localName && other.className === className,
    );
    if (className && twins.length > MAX_IN_ROWS) return true;
  }
  return false;
}

/** Whether a backdrop lies over it. What is off the screen is scrolled to when it is pressed. */
function isCovered(element: Element): boolean {
  const { x, y, width, height } = element.getBoundingClientRect();
  const over = document.elementFromPoint(x + width / 2, y + height / 2);
  if (!over || over.contains(element) || element.contains(over)) return false;
  const box = over.getBoundingClientRect();
  return box.width >= innerWidth * 0.95 && box.height >= innerHeight * 0.95;
}
