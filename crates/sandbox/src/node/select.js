// Points the `current` link at the Node that the app asks for. It prints what the maker should be told.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

const [appFolder, downloadScript] = process.argv.slice(1);
const links = process.env.NODE_LINKS;
const defaultNode = fs.readlinkSync(`${links}/default`);
const downloads = `${links}/versions`;
const semver = createRequire(fs.realpathSync(`${defaultNode}/bin/npm`))("semver");

const LTS_NAMES = { gallium: 16, hydrogen: 18, iron: 20, jod: 22, krypton: 24 };
// These take an early TLS greeting on a new tunnel for stray data, and fail the request with "socket hang up".
// A large pnpm install from a nearby registry shows it.
const BREAK_BEHIND_A_PROXY = ["22.24.0", "24.24.0"];
// Each npm, with the versions of Node that it runs on.
const NPM = [
  ["11", "^20.17 || >=22.9"],
  ["10", "^18.17 || >=20.5"],
  ["8", ">=12.13"],
  ["6", "*"],
];

const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8").trim() : "");
const withNode = (node) => ({ ...process.env, PATH: `${node}/bin:${process.env.PATH}` });
const run = (node, cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env: withNode(node), encoding: "utf8", stdio: "pipe" });

function enginesIn(file) {
  try {
    return JSON.parse(read(file)).engines?.node;
  } catch {
    // The install reports a package.json that it can't read.
  }
}

/** The app's own folder counts before the project's, and a version file before `engines`. */
function findRequest() {
  for (const folder of [appFolder, "/app"]) {
    for (const file of [".nvmrc", ".node-version"]) {
      const text = read(path.join(folder, file)).replace(/#.*/g, "").trim();
      if (text) return { file, text };
    }
    const text = enginesIn(path.join(folder, "package.json"));
    if (typeof text === "string") return { file: "package.json", text };
  }
  return { text: "*" };
}

function rangeOf(text) {
  const alias = /^(?:lts(?:\/(.*))?|node|stable|latest|current|system|default)$/.exec(text.toLowerCase());
  const range = semver.validRange(alias ? String(LTS_NAMES[alias[1]] ?? "*") : text, { loose: true });
  if (!range) throw new Error("That is no version of Node.");
  return range;
}

/** Even majors are the ones with long-term support. */
function best(versions, range) {
  const lts = versions.filter((version) => semver.major(version) % 2 === 0 && !BREAK_BEHIND_A_PROXY.includes(version));
  return semver.maxSatisfying(lts, range) ?? semver.maxSatisfying(versions, range);
}

function download(range) {
  const listed = run(defaultNode, downloads, "npm", "view", `node-linux-${process.arch}`, "versions", "--json");
  const version = best(JSON.parse(listed), range);
  if (!version) throw new Error("The npm registry has no such version.");
  const [npm] = NPM.find(([, runsOn]) => semver.satisfies(version, runsOn));
  const draft = `${downloads}/draft`;
  fs.rmSync(draft, { recursive: true, force: true });
  fs.mkdirSync(draft);
  run(defaultNode, draft, "bash", "-c", downloadScript, "download", version, npm);
  fs.renameSync(draft, `${downloads}/${version}`);
  return version;
}

function nodeFor(range) {
  if (semver.satisfies(process.version, range)) return defaultNode;
  fs.mkdirSync(downloads, { recursive: true });
  const present = fs.readdirSync(downloads).filter((name) => semver.valid(name));
  return `${downloads}/${best(present, range) ?? download(range)}/node_modules/runtime`;
}

/** The folders of installed packages whose compiled code loads in one Node and not in the other. */
function packagesBoundTo(oldNode, newNode) {
  const found = spawnSync("find", ["/app", "-path", "*/node_modules/*", "-name", "*.node", "-type", "f"]);
  const loads = (node, file) =>
    spawnSync(`${node}/bin/node`, ["-e", "process.dlopen({ exports: {} }, process.argv[1]), process.exit()", file])
      .status === 0;
  const files = String(found.stdout).split("\n").filter(Boolean);
  const bound = files.filter((file) => !loads(newNode, file) && loads(oldNode, file));
  return new Set(bound.map((file) => /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(file)[0]));
}

/** Compiles them all for `node`, or leaves them all as they were. */
function rebuild(packages, node) {
  const copies = [...packages].map((folder, index) => [folder, `${links}/before-rebuild/${index}`]);
  const copy = (from, to) => {
    fs.rmSync(to, { recursive: true, force: true });
    fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true });
  };
  for (const [folder, kept] of copies) copy(folder, kept);
  process.env.npm_package_config_node_gyp_nodedir = node;
  const compiles = (folder) => {
    // npm's own rule for a package with native code.
    const script = JSON.parse(read(`${folder}/package.json`) || "{}").scripts?.install ?? "node-gyp rebuild";
    return spawnSync("npm", ["exec", "-c", script], { cwd: folder, env: withNode(node), stdio: "ignore" }).status === 0;
  };
  const failed = [...packages].find((folder) => !compiles(folder));
  if (failed) for (const [folder, kept] of copies) copy(kept, folder);
  fs.rmSync(`${links}/before-rebuild`, { recursive: true, force: true });
  return failed && path.basename(failed);
}

const versionOf = (node) => run(node, "/", `${node}/bin/node`, "--version").trim().slice(1);

const { file, text } = findRequest();
const asked = `${file} asks for Node "${text.slice(0, 60)}"`;
let node = defaultNode;
try {
  node = nodeFor(rangeOf(text));
} catch (error) {
  const cause = error.stderr ? `It could not be installed: ${error.stderr.trim().slice(0, 300)}` : error.message;
  console.log(`The app runs on Node ${versionOf(node)}, although ${asked}. ${cause}`);
}

// A sandbox from before there were links installed its packages with the system's Node.
const onPath = run(`${links}/current`, "/", "bash", "-c", "command -v node")
  .trim()
  .replace(/\/bin\/node$/, "");
const previous = onPath === `${links}/current` ? fs.readlinkSync(onPath) : onPath;
const stuck = previous !== node && rebuild(packagesBoundTo(previous, node), node);
if (stuck) {
  console.log(
    `The app stays on Node ${versionOf(previous)}, because its package ${stuck} does not compile for Node ` +
      `${versionOf(node)}. Ask the agent to update that package.`,
  );
} else if (previous !== node && node !== defaultNode) {
  console.log(`The app now runs on Node ${versionOf(node)}, because ${asked}.`);
}
run(defaultNode, links, "ln", "-sfn", stuck ? previous : node, "current");
