import { StreamLanguage } from "@codemirror/language";
import type { Extension } from "@codemirror/state";

const script = (options: { typescript?: boolean; jsx?: boolean }) => async () =>
  (await import("@codemirror/lang-javascript")).javascript(options);

const languages: [RegExp, () => Promise<Extension>][] = [
  [/\.tsx$/, script({ typescript: true, jsx: true })],
  [/\.[cm]?ts$/, script({ typescript: true })],
  [/\.[cm]?jsx?$/, script({ jsx: true })],
  [/\.s?css$/, async () => (await import("@codemirror/lang-css")).css()],
  [/\.(html?|svg|xml|vue|svelte|astro)$/, async () => (await import("@codemirror/lang-html")).html()],
  [/\.(jsonc?|webmanifest)$/, async () => (await import("@codemirror/lang-json")).json()],
  [/\.mdx?$/, async () => (await import("@codemirror/lang-markdown")).markdown()],
  [/\.ya?ml$/, async () => (await import("@codemirror/lang-yaml")).yaml()],
  [/\.sql$/, () => import("@codemirror/lang-sql").then(({ sql, PostgreSQL }) => sql({ dialect: PostgreSQL }))],
  [/\.(ba)?sh$|^\.env/, async () => StreamLanguage.define((await import("@codemirror/legacy-modes/mode/shell")).shell)],
  [/\.py$/, async () => StreamLanguage.define((await import("@codemirror/legacy-modes/mode/python")).python)],
  [/\.toml$/, async () => StreamLanguage.define((await import("@codemirror/legacy-modes/mode/toml")).toml)],
];

/** A file whose language is unknown, or can't be fetched, is still plain text. */
export async function languageFor(name: string): Promise<Extension> {
  const load = languages.find(([pattern]) => pattern.test(name.toLowerCase()))?.[1];
  return (await load?.().catch(() => undefined)) ?? [];
}
