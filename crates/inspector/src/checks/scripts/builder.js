// Builds the app in memory for each line on stdin, and answers with a line of JSON.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { stripVTControlCharacters } from "node:util";

const MAX_MEMORY = 500 * 2 ** 20;
const MAX_ERRORS = 20;

/** The app's own Vite. Resolving "vite" itself would give the CommonJS build that versions before 7 have. */
function loadVite() {
  const description = createRequire(path.resolve("package.json")).resolve("vite/package.json");
  return import(pathToFileURL(path.join(path.dirname(description), "dist/node/index.js")));
}

/** The folder of index.html, or nothing if the app has no page for Vite to build. */
async function findRoot(vite) {
  if (fs.existsSync("index.html")) return ".";
  const loaded = await vite.loadConfigFromFile(
    { command: "build", mode: "production" },
    undefined,
    undefined,
    "silent",
  );
  const root = loaded?.config.root;
  return root && fs.existsSync(path.join(root, "index.html")) ? root : undefined;
}

async function build() {
  // Vite would set it too, but only after a config that is loaded early has read it.
  process.env.NODE_ENV ??= "production";
  const vite = await loadVite();
  const root = await findRoot(vite);
  if (!root) return { hasNoPage: true };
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
      this.error(`${id} imports server code, ${path.relative(PROJECT, imported)}. ${advice}`);
    },
    async buildEnd(error) {
      if (error) return;
      collect(this);
      // Unless it takes this for a `require`, the CommonJS plugin loads each file that is resolved, and its imports.
      const options = { custom: { "node-resolve": { isRequire: true } } };
      unimported = await findUnimported(root, bundled, (name, importer) => this.resolve(name, importer, options));
    },
  };
  await vite.build({
    logLevel: "silent",
    plugins: [inPage],
    worker: { plugins: () => [inWorkers] },
    // Some plugins write to the output folder by themselves.
    build: { write: false, outDir: "/tmp/checked-build", reportCompressedSize: false, watch: null },
  });
  return { unimported };
}

function describe(error) {
  const text = stripVTControlCharacters(String(error?.message ?? error));
  const named = /"(\/app\/[^"]+)"|(\/app\/[^\s:]+)/.exec(text);
  const id = error?.loc?.file ?? error?.id ?? named?.[1] ?? named?.[2];
  const file = typeof id === "string" ? path.relative(PROJECT, withoutQuery(id).replace("\0", "")) : undefined;
  // Imports are followed in compiled code, whose lines are not the file's.
  const missing = /resolve (?:import )?["']([^"']+)["']|"([^"]+)" is not exported/.exec(text);
  const lines = missing && file ? textOf(path.resolve(PROJECT, file)).split("\n") : [];
  const mentions = (line) => (missing[1] ? line.includes(missing[1]) : line.split(/[^\w$]/).includes(missing[2]));
  const line = lines.findIndex(mentions) + 1;
  const message = line ? `${text.split("\n")[0]}\n${line}: ${lines[line - 1]}` : text;
  return { message: Buffer.from(message.slice(0, 4000)).toString(), file, line: line || error?.loc?.line };
}

for await (const _ of createInterface({ input: process.stdin })) {
  const answer = { errors: [], unimported: [] };
  try {
    Object.assign(answer, await build());
  } catch (error) {
    answer.errors = (error?.errors?.length ? error.errors : [error]).slice(0, MAX_ERRORS).map(describe);
  }
  answer.isBloated = process.memoryUsage.rss() > MAX_MEMORY;
  process.stdout.write(`\ntakeback-build:${JSON.stringify(answer)}\n`);
}
process.exit();
