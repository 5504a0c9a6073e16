// Fails if a crate lists a dependency that its code never names, or if no crate uses an entry of
// [workspace.dependencies]. It reads text, as cargo-machete does, which would take a minute to compile.
// Usage: node scripts/check-dependencies.mjs
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const repo = path.dirname(import.meta.dirname);
const metadata = execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"], { cwd: repo });
const crates = JSON.parse(metadata).packages;

/** The kinds of target that justify each kind of dependency. Any target's tests may use a dev-dependency. */
const USERS = { normal: ["lib", "bin"], dev: ["lib", "bin", "test", "bench", "example"], build: ["custom-build"] };

/** A target's Rust code, without its comment lines. */
function codeOf(target) {
  const folder = path.dirname(target.src_path);
  const files = target.kind.includes("custom-build")
    ? [path.basename(target.src_path)]
    : fs.readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".rs"));
  return files.map((file) => fs.readFileSync(path.join(folder, file), "utf8").replace(/^\s*\/\/.*/gm, "")).join("\n");
}

function isUsed(dependency, crate) {
  const name = (dependency.rename ?? dependency.name).replaceAll("-", "_");
  // Matches `http::Uri` and `use http as web`, but not `crate::http::serve`.
  const mention = new RegExp(`(?<!\\w|\\w::)${name}::|\\buse ${name}\\b`);
  const kinds = USERS[dependency.kind ?? "normal"];
  return crate.targets.some((target) => kinds.includes(target.kind[0]) && mention.test(codeOf(target)));
}

const problems = crates.flatMap((crate) =>
  crate.dependencies
    .filter((dependency) => !isUsed(dependency, crate))
    .map((dependency) => `${path.relative(repo, crate.manifest_path)}: the code never names ${dependency.name}`),
);

const listed = new Set(crates.flatMap((crate) => crate.dependencies.map((it) => it.rename ?? it.name)));
const manifest = fs.readFileSync(path.join(repo, "Cargo.toml"), "utf8");
const [table] = manifest.split("[workspace.dependencies]")[1].split(/^\[/m);
for (const [name] of table.matchAll(/^\w[\w-]*/gm)) {
  if (!listed.has(name)) problems.push(`Cargo.toml: no crate depends on ${name}`);
}

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
