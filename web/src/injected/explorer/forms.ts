// Filling in the fields that belong to a button.

import type { JourneyStep } from "../../api/types";
import { beside, CHECKED, FILLED, nameOf, PRESSED } from "../../picker/names";
import { visible } from "./page";
import { valueFor } from "./values";

type Input = HTMLInputElement & Partial<Pick<HTMLSelectElement, "options">>;

export const FIELDS = `:is(textarea, select, input:not(${CHECKED}, [type=hidden], [type=file], [type=submit], [type=button], [type=reset], [type=image])):not(:disabled, [readonly])`;
/** How far from a button, outside any form, its fields may be. */
const MAX_LEVELS = 3;

export function formSentBy(control: Element): HTMLFormElement | null {
  const isButton = control instanceof HTMLButtonElement || control instanceof HTMLInputElement;
  return isButton && control.type === "submit" ? control.form : null;
}

/** The form that a button sends, or else a small box that it shares with some fields. */
export function fieldBoxOf(control: Element): Element | undefined {
  if (!control.matches("button, input")) return;
  const form = formSentBy(control);
  if (form) return form;
  let box = control.parentElement;
  for (let level = 0; box && level < MAX_LEVELS; level++, box = box.parentElement) {
    if (visible(box, "button").length > 2) return;
    if (visible(box, FIELDS).length > 0) return box;
  }
  return undefined;
}

/** Fills each empty field, and ticks what must be ticked. */
export function stepsToFill(box: Element, serial: number): JourneyStep[] {
  const empty = visible<Input>(box, FIELDS).filter(({ value }) => value === "");
  const unticked = [...box.querySelectorAll<Input>(CHECKED)].filter((input, _, all) => {
    if (input.type === "checkbox") return input.required && !input.checked;
    const group = all.filter(({ name }) => name === input.name);
    return input === group[0] && !group.some(({ checked }) => checked);
  });
  const ticks = unticked.map((input) => ({ press: nameOf(input), in: beside(input, PRESSED) }));
  return [...empty.flatMap((field) => stepToChange(field, serial) ?? []), ...ticks.filter(({ press }) => press)];
}

export function stepToChange(element: Element, serial: number): JourneyStep | undefined {
  const field = element as Input;
  const name = nameOf(field);
  if (!name) return;
  if (field.options) {
    const other = [...field.options].find(({ selected, disabled, value }) => !selected && !disabled && value !== "");
    return other && { choose: name, with: other.label, in: beside(field, FILLED) };
  }
  const { type, placeholder, min = "", max = "", minLength, maxLength } = field;
  const hints = [name, field.name, field.autocomplete, field.inputMode].join(" ");
  const value = valueFor({ type, hints, placeholder, min, max, minLength, maxLength }, serial);
  return { fill: name, with: value, in: beside(field, FILLED) };
}
