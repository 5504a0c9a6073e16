import type { Literal } from "./jsx";

/** What JSX would read as markup, as an entity or as layout. */
const NOT_PLAIN = /[{}<>\p{Cc}]|&[#\w]+;|[^\S ]/u;
const SPACE = String.raw`(?:\s|&nbsp;|&#32;|&#160;)`;
const JSX_MARGINS = [new RegExp(`^${SPACE}*`), new RegExp(`(?<!${SPACE})${SPACE}*$`)] as const;

/** The source with these literals retyped. Whatever is typed stays text, and the space around it stays as it was. */
export function rewrite(source: string, edits: { literal: Literal; text: string }[]): string {
  return edits
    .toSorted((a, b) => b.literal.start - a.literal.start)
    .reduce((result, { literal, text }) => {
      const written = write(literal, source.slice(literal.start, literal.end), text.trim());
      return result.slice(0, literal.start) + written + result.slice(literal.end);
    }, source);
}

function write({ kind, value }: Literal, raw: string, text: string): string {
  if (kind === "jsx text") {
    const [before, after] = JSX_MARGINS.map((margin) => margin.exec(raw)?.[0]);
    return `${before}${NOT_PLAIN.test(text) ? `{${quote(text)}}` : text}${after}`;
  }
  const spaced = value.replace(value.trim(), () => text);
  if (kind === "string") return quote(spaced);
  // An attribute's string has no escapes.
  return NOT_PLAIN.test(spaced) || spaced.includes('"') ? `{${quote(spaced)}}` : `"${spaced}"`;
}

/** Editors and source maps take Unicode's line separators for line ends. */
function quote(text: string): string {
  return JSON.stringify(text).replace(/[\u2028\u2029]/g, "\\n");
}
