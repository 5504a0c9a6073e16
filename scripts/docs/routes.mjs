// The routes of the OpenAPI description, as Markdown.
import { run } from "./help.mjs";
import { prose, sections } from "./markdown.mjs";

/** @param {string} program */
export function routes(program) {
  /** @type {{ paths: Record<string, Record<string, { tags: [string], summary: string }>> }} */
  const { paths } = JSON.parse(run(program, "openapi"));
  const all = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { tags, summary }]) => ({
      tag: tags[0],
      line: `- \`${method.toUpperCase()} ${path.replace(/^\/api\/v1/, "")}\`: ${prose(summary.replaceAll("\n", " "))}.`,
    })),
  );
  return sections(
    all.toSorted((a, b) => a.tag.localeCompare(b.tag, "en")),
    ({ tag }) => tag.charAt(0).toUpperCase() + tag.slice(1),
    (group) => group.map(({ line }) => line),
  );
}
