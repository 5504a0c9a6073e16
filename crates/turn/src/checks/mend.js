// Mends the imports that the checks have found wrong, where only one fix is possible. It prints a line for each.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import path from "node:path";

const faults = JSON.parse(process.argv[1]).map(({ file, text }) => ({ file: path.resolve("/app", file), text }));
/** A package with fewer releases may be one that somebody made to catch a wrong guess. */
const MIN_RELEASES = 5;

const wordsOf = (name) =>
  name.replace(/^(Lucide|Icon|Fa|Fi|Md|Lu)(?=[A-Z])|Icon$/g, "").match(/[A-Z][a-z]*|[a-z]+|\d+/g) ?? [];
/** From the strictest to the loosest: other case, other order, a plural or a number too many. */
const SPELLINGS = [
  (words) => words.join("").toLowerCase(),
  (words) => words.toSorted().join(""),
  (words) => words.join("").toLowerCase().replace(/s$/, ""),
];

function iconFor(name, icons) {
  for (const words of [wordsOf(name), wordsOf(name.replace(/\d+(?=(Icon)?$)/, ""))]) {
    for (const spell of SPELLINGS) {
      const alike = Object.keys(icons).filter((icon) => spell(wordsOf(icon)) === spell(words));
      // Each icon has several names.
      if (new Set(alike.map((icon) => icons[icon])).size === 1) return alike.toSorted((a, b) => a.length - b.length)[0];
    }
  }
}

/** The file keeps its own name for the icon, so only the import changes. */
function mendIcons(file) {
  const [icons, before] = [createRequire(file)("lucide-react"), fs.readFileSync(file, "utf8")];
  const mend = (whole, space, name, alias) => {
    const isWrong = !(name in icons) && faults.some((it) => it.file === file && it.text.includes(name));
    const icon = isWrong && iconFor(name, icons);
    if (icon) console.log(`used the icon ${icon} in place of ${name}`);
    return icon ? `${space}${icon}${alias ?? ` as ${name}`}` : whole;
  };
  const after = before.replace(/(?<=import\s*\{)[^}]*(?=\}\s*from\s*["']lucide-react["'])/g, (names) =>
    names.replace(/((?:^|,)\s*)(\w+)(\s+as\s+\w+)?(?=\s*(,|$))/g, mend),
  );
  if (after !== before) fs.writeFileSync(file, after);
}

function* foldersAbove(file) {
  for (let folder = path.dirname(file); folder.startsWith("/app"); folder = path.dirname(folder)) yield folder;
}

function mendPackage(file, specifier) {
  const [name] = /^(@[a-z0-9][\w.-]*\/)?[a-z0-9][\w.-]*(?=\/|$)/.exec(specifier) ?? [];
  const has = (...names) =>
    [...foldersAbove(file)].find((it) => names.some((name) => fs.existsSync(path.join(it, name))));
  const cwd = has("package.json");
  if (
    !name ||
    !cwd ||
    isBuiltin(name) ||
    has(`node_modules/${name}`, "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb")
  )
    return;
  // "components/Button" is a path with its "./" missing, and "lucide-raect" a slip of the pen.
  const { dependencies, devDependencies } = JSON.parse(fs.readFileSync(path.join(cwd, "package.json"), "utf8"));
  const listed = Object.keys({ ...dependencies, ...devDependencies });
  const letters = (word) => [...new Set(word)].sort().join("");
  const isOwn = has(...["", ".ts", ".tsx", ".js", ".jsx"].map((ending) => name.replace(/^@([^/]+).*/, "$1") + ending));
  const npm = (...words) => spawnSync("npm", words, { cwd, encoding: "utf8" });
  if (!listed.includes(name)) {
    if (isOwn || listed.some((known) => letters(known) === letters(name))) return;
    const releases = npm("view", name, "versions", "--json");
    if (releases.status !== 0 || [JSON.parse(releases.stdout || "[]")].flat().length < MIN_RELEASES) return;
  }
  const installed = npm(
    "install",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    ...(listed.includes(name) ? [] : [name]),
  );
  if (installed.status === 0) console.log(`installed the package ${name}, which the code uses`);
}

for (const { file, text } of faults) {
  const missing = /(?:Cannot find module|resolve import) ["']([^"']+)["']/.exec(text)?.[1];
  try {
    if (missing) mendPackage(file, missing);
    else if (text.includes("lucide-react")) mendIcons(file);
  } catch (error) {
    // The agent gets this fault, as it gets any other.
    console.error(error);
  }
}
