import { MAX_JOURNEY_STEPS } from "../api/limits";
import type { JourneyStep } from "../api/types";

const RECORDED_FIELDS = ["press", "fill", "choose", "key", "with", "in"] as const;
const MAX_TEXT_CHARS = 500;

export function describeStep(step: JourneyStep): string {
  const control = (name: string) => (step.in ? `“${name}” beside “${step.in}”` : `“${name}”`);
  if (step.open) return `Open ${step.open === "/" ? "the first page" : step.open}`;
  if (step.press) return `Press ${control(step.press)}`;
  if (step.fill) return `Type “${step.with}” into ${control(step.fill)}`;
  if (step.choose) return `Choose “${step.with}” from ${control(step.choose)}`;
  if (step.upload) return `Upload ${step.with} to ${control(step.upload)}`;
  if (step.key) return `Press the ${step.key} key`;
  if (step.see) return `The page shows “${step.see}”`;
  if (step.not_see) return `The page does not show “${step.not_see}”`;
  if (step.as) return `Go on as ${step.as}`;
  return step.reload ? "Reload the page" : "Nothing has gone wrong";
}

/** Adds a step that the preview posted, and so may be anything. Each key that is typed replaces the step before. */
export function withRecorded(steps: JourneyStep[], posted: unknown): JourneyStep[] {
  const fields = RECORDED_FIELDS.flatMap((field) => {
    const text = (posted as Record<string, unknown> | null)?.[field];
    return typeof text === "string" ? [[field, text.slice(0, MAX_TEXT_CHARS)]] : [];
  });
  const step: JourneyStep = Object.fromEntries(fields);
  if ([step.press, step.fill, step.choose, step.key].filter((name) => name?.trim()).length !== 1) return steps;
  const last = steps.at(-1);
  const kept = step.fill && step.fill === last?.fill && step.in === last.in ? steps.slice(0, -1) : steps;
  // One step is left for what the page should show.
  return kept.length < MAX_JOURNEY_STEPS - 1 ? [...kept, step] : steps;
}

export function journeyFile(name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["journey"];
  return `journeys/${encodeURIComponent(words.join("-").slice(0, 60))}.json`;
}

/** Each step has a line, so that a change to one reads well. */
export function journeyText(name: string, steps: JourneyStep[]): string {
  const lines = steps.map((step) => `    ${JSON.stringify(step)}`).join(",\n");
  return `{\n  "name": ${JSON.stringify(name)},\n  "steps": [\n${lines}\n  ]\n}\n`;
}
