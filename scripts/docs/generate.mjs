// Writes the manual's reference pages, by filling in each {{NAME}} of the templates in pages/.
// scripts/generate runs it. Usage: node scripts/docs/generate.mjs PROGRAM FOLDER
import fs from "node:fs";
import path from "node:path";
import { commands, flags } from "./commands.mjs";
import { limits } from "./limits.mjs";
import { routes } from "./routes.mjs";

const [program, folder] = process.argv.slice(2);
if (!program || !folder) throw new Error("usage: generate.mjs PROGRAM FOLDER");

/**
 * Every value must be used, so that a new limit can't go undocumented.
 * @param {string} page the path to write, below the folder
 * @param {Record<string, string>} values
 */
const write = (page, values) => {
  const template = `pages/${path.basename(page)}`;
  const unused = new Set(Object.keys(values));
  const text = fs.readFileSync(path.join(import.meta.dirname, template), "utf8").replace(/{{(\w+)}}/g, (_, name) => {
    const value = values[name];
    if (value === undefined) throw new Error(`scripts/docs/${template} names {{${name}}}, which does not exist.`);
    unused.delete(name);
    return value;
  });
  if (unused.size > 0) throw new Error(`Describe ${[...unused].join(", ")} in scripts/docs/${template}.`);

  const file = path.join(folder, page);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `<!-- Written by scripts/generate from scripts/docs/${template}. -->\n\n${text}`);
};

write("configuration.md", { flags: flags(program) });
write("reference/commands.md", { commands: commands(program) });
write("reference/routes.md", { routes: routes(program) });
write("reference/limits.md", limits(path.join(import.meta.dirname, "../../crates/proto/src/limits.rs")));
