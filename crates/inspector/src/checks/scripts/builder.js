// Builds the app in memory for each line on stdin, and answers with a line of JSON.
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";

const MAX_MEMORY = 500 * 2 ** 20;
const MAX_ERRORS = 20;

async function build() {
  const bundled = new Set();
  let unimported = [];
  const collect = (context) => {
    for (const id of context.getModuleIds()) bundled.add(withoutQuery(id));
  };
  const inWorkers = {
    name: "takeback:worker-graph",
    buildEnd() {
      collect(this);
    },
  };
  const inPage = {
    name: "takeback:graph",
    moduleParsed({ id, importedIds, dynamicallyImportedIds }) {
      const imported = [...importedIds, ...dynamicallyImportedIds].find(isServerCode);
      if (!imported || isServerCode(id)) return;
      const advice = "Call a route from the page, and take only types from there, with `import type`.";
      this.error(`${id} imports server code, ${path.relative(".", imported)}. ${advice}`);
    },
    async buildEnd(error) {
      if (error) return;
      collect(this);
      unimported = await findUnimported(bundled, (specifier, importer) => this.resolve(specifier, importer));
    },
  };
  const vite = await import("vite");
  await vite.build({
    logLevel: "silent",
    plugins: [inPage],
    worker: { plugins: () => [inWorkers] },
    // Some plugins write to the output folder by themselves.
    build: { write: false, outDir: "/tmp/checked-build", reportCompressedSize: false, watch: null },
  });
  return unimported;
}

function describe(error) {
  const text = stripVTControlCharacters(String(error?.message ?? error));
  const named = /"(\/app\/[^"]+)"|(\/app\/[^\s:]+)/.exec(text);
  const id = error?.loc?.file ?? error?.id ?? named?.[1] ?? named?.[2];
  const file = typeof id === "string" ? path.relative(".", withoutQuery(id).replace("\0", "")) : undefined;
  // Imports are followed in compiled code, whose lines are not the file's.
  const missing = /resolve (?:import )?["']([^"']+)["']|"([^"]+)" is not exported/.exec(text);
  const lines = missing && file ? textOf(file).split("\n") : [];
  const mentions = (line) => (missing[1] ? line.includes(missing[1]) : line.split(/[^\w$]/).includes(missing[2]));
  const line = lines.findIndex(mentions) + 1;
  const message = line ? `${text.split("\n")[0]}\n${line}: ${lines[line - 1]}` : text;
  return { message: message.slice(0, 4000).toWellFormed(), file, line: line || error?.loc?.line };
}

for await (const _ of createInterface({ input: process.stdin })) {
  const answer = { errors: [], unimported: [] };
  try {
    answer.unimported = await build();
  } catch (error) {
    answer.errors = (error?.errors?.length ? error.errors : [error]).slice(0, MAX_ERRORS).map(describe);
  }
  answer.spent = process.memoryUsage.rss() > MAX_MEMORY;
  process.stdout.write(`\ntakeback-build:${JSON.stringify(answer)}\n`);
}
process.exit();
