/**
 * Escapes plain text for Markdown, and sets the flags in it as code. What is already in backticks stays.
 * @param {string} text
 */
export function prose(text) {
  return text.replace(/`[^`]*`|--[a-z][a-z-]*|[*<]/g, (part) => {
    if (part.startsWith("`")) return part;
    return part.startsWith("--") ? `\`${part}\`` : `\\${part}`;
  });
}

/**
 * Groups items under headings, in the order in which each heading first occurs.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} headingOf
 * @param {(group: T[]) => string[]} linesOf
 */
export function sections(items, headingOf, linesOf) {
  return [...new Set(items.map(headingOf))]
    .map((heading) => `## ${heading}\n\n${linesOf(items.filter((item) => headingOf(item) === heading)).join("\n")}`)
    .join("\n\n");
}
