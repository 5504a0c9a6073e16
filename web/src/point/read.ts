import {
  MAX_PLACES,
  MAX_SOURCE_CHARS,
  MAX_SUMMARY_CHARS,
  MAX_TEXT_CHARS,
  MAX_TEXTS,
  type Picked,
  type Place,
} from "../picker/messages";

type Unknown = Record<string, unknown>;

const fields = (value: unknown) => (value ?? {}) as Unknown;
const list = (value: unknown, limit: number): unknown[] => (Array.isArray(value) ? value.slice(0, limit) : []);
const part = (value: unknown) => (typeof value === "number" && value > 0 ? Math.min(value, 1) : 0);

/** Validates and truncates what a preview says was picked. Returns null if it is malformed. */
export function readPicked(data: unknown): Picked | null {
  const { tag, texts, summary, places, anchor } = fields(data);
  if (typeof tag !== "string" || !/^[a-z][\w-]{0,40}$/i.test(tag) || typeof summary !== "string") return null;
  const { top, bottom, middle } = fields(anchor);
  return {
    tag,
    summary: summary
      .slice(0, MAX_SUMMARY_CHARS)
      .replace(/\s+/g, " ")
      .replace(/\p{Surrogate}/gu, ""),
    texts: list(texts, MAX_TEXTS).flatMap((text) => (typeof text === "string" ? [text.slice(0, MAX_TEXT_CHARS)] : [])),
    places: list(places, MAX_PLACES).flatMap((place) => readPlace(fields(place)) ?? []),
    anchor: { top: part(top), bottom: part(bottom), middle: part(middle) },
  };
}

function readPlace({ file, source, offset, isCurrent }: Unknown): Place | null {
  if (typeof file !== "string" || !isSourcePath(file) || typeof offset !== "number") return null;
  if (typeof source !== "string" || source.length > MAX_SOURCE_CHARS) return null;
  return { file, source, offset, isCurrent: isCurrent === true };
}

/** The path becomes part of a request's URL, where `..` would lead to another route. */
function isSourcePath(file: string): boolean {
  const isPlain = (name: string) => /^[^.\p{Cc}\p{Surrogate}][^\p{Cc}\p{Surrogate}]*$/u.test(name);
  return file.length < 1_000 && /\.(tsx|jsx?)$/.test(file) && file.split("/").every(isPlain);
}
