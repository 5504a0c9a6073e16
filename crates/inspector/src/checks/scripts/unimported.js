// Finds the source files that nothing reachable imports. It runs as one module with builder.js.
import fs from "node:fs";
import path from "node:path";

const PROJECT = "/app";
const SOURCE = /\.([cm]?[jt]sx?|vue|svelte)$/;
// Files that tools pick up by their names.
const STANDS_ALONE =
  /\.(d|test|spec|stories|bench|config|setup)\.[^/]+$|\/(tests?|__tests__|__mocks__)\/|\/(setupTests|test-setup)\./;
const COMMENT = /^\s*(\/\/.*|\/\*[\s\S]*?\*\/)/gm;
const SPECIFIER = /(?:\bfrom|\bimport|\b(?:import|require|URL)\s*\(|\bsrc=)\s*["'`]([^"'`\n]+)["'`]/g;

const withoutQuery = (id) => id.split("?")[0];
const textOf = (file) => (fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file, "utf8") : "");

// Once an app has server routes or a database, these folders are theirs.
function isServerCode(file) {
  const isIn = (folder, sign) => file.startsWith(path.resolve(folder) + path.sep) && fs.existsSync(sign);
  return isIn("server", "server/api.ts") || isIn("src/db", "src/db/migrate.js");
}

// The template has a kit of components, as shadcn/ui has. An app is expected to use only some of it.
const isKit = (file) =>
  (file.includes("/src/kit/") && fs.existsSync("src/kit/kit.css")) ||
  (file.includes("/components/ui/") && fs.existsSync("components.json"));

// Packages import nothing of the app's, and those of a lint config are far larger than the app.
function isPackage(specifier) {
  const [name] = /^(@[^/]+\/)?[\w-][^/]*/.exec(specifier) ?? [];
  return name && [".", PROJECT].some((folder) => fs.existsSync(path.join(folder, "node_modules", name)));
}

function* filesIn(folder) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (/^(\.|(node_modules|dist|public)$)/.test(entry.name)) continue;
    if (entry.isDirectory()) yield* filesIn(path.join(folder, entry.name));
    else if (entry.isFile()) yield path.join(folder, entry.name);
  }
}

// `bundled` is the build's module graph. That lacks what only types, tests, a server or the dev
// server import, so if any file is left over, imports are followed through the text as well.
export async function findUnimported(root, bundled, resolve) {
  const files = [...filesIn(process.cwd())].filter((file) => SOURCE.test(file) || file.endsWith(".html"));
  const mustBeImported = (file) =>
    file.startsWith(path.resolve(root, "src") + path.sep) &&
    SOURCE.test(file) &&
    !STANDS_ALONE.test(file) &&
    !isServerCode(file) &&
    !isKit(file) &&
    !/^declare (global|module)\b/m.test(textOf(file));
  const left = new Set(files.filter((file) => !bundled.has(file) && mustBeImported(file)));
  const reached = files.filter((file) => !left.has(file));
  for (const file of reached) {
    if (left.size === 0) break;
    for (const [, specifier] of textOf(file).replace(COMMENT, "").matchAll(SPECIFIER)) {
      if (isPackage(specifier)) continue;
      const target = await resolve(specifier, file).catch(() => null);
      const imported = withoutQuery(target?.id ?? "");
      if (left.delete(imported)) reached.push(imported);
    }
  }
  return [...left].map((file) => path.relative(PROJECT, file)).sort();
}
