// Builds the project in /app and says what it made, as the JSON that `Plan` in plan.rs reads.
// Its argument is the JSON that `settings` in build.rs writes.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { BuildFailure, compile } from "./compile.js";
import { filesIn, isFile, PROJECT, RELEASE, readText, walk, write } from "./files.js";
import { findHandler, replaceSvelteAdapters } from "./handler.js";
import { addHomeScreen } from "./home_screen.js";
import { findBase, findFallback, findPage } from "./page.js";
import { copyPlainSite } from "./plain.js";

const { name, manager, app, needsBuild, start, backEnd } = JSON.parse(process.argv[2]);
const notes = [];
const PLAIN_SITE = `${RELEASE}/site`;

fs.rmSync(RELEASE, { recursive: true, force: true });
const stamp = (file) => fs.lstatSync(file, { bigint: true }).ctimeNs;
const source = new Map([...walk(PROJECT)].map(({ file }) => [file, stamp(file)]));
const isBuilt = (file) => source.get(file) !== stamp(file);
const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** A release holds no node_modules. Some builds make one, with packages that the server can't find elsewhere. */
function packBuiltPackages() {
  const isNewFolder = (folder) => folder !== PROJECT && !source.has(folder);
  const isPackages = (file) => path.basename(file) === "node_modules" && isNewFolder(path.dirname(file));
  const folders = [...walk(PROJECT)].map(({ file }) => file).filter(isPackages);
  if (folders.length === 0) return [];
  const names = folders.map((folder) => path.relative(PROJECT, folder));
  fs.mkdirSync(RELEASE, { recursive: true });
  execFileSync("tar", ["-czf", `${RELEASE}/packages.tgz`, "--", ...names], { cwd: PROJECT });
  return [`rm -rf -- ${names.map(quoted).join(" ")}`, "tar -xzf .release/packages.tgz"];
}

/** Writes the script that the live side runs. A plain `npm start` needs none. */
function startWith(folder, command) {
  const unpack = packBuiltPackages();
  if (folder === PROJECT && command === "npm run start" && unpack.length === 0) return;
  const enter = `cd ${quoted(`./${path.relative(PROJECT, folder)}`)}`;
  write(`${RELEASE}/start.sh`, ["set -e", ...unpack, enter, `exec ${command}`, ""].join("\n"));
}

function staticPage(page) {
  const isPlain = page === PLAIN_SITE;
  const base = isPlain ? "/" : findBase(page);
  const hasHandwritten404 = [...source.keys()].some((file) => /\/(public|static)\/404\.html$/.test(file));
  const fallback = findFallback(page, { isPlain, hasHandwritten404 });
  addHomeScreen(page, base, name);
  return { page, base, fallback, server: "none" };
}

/** The app's `start` script serves everything. */
function ownServer() {
  const page = ["dist/client", "dist/public"].map((it) => `${app}/${it}`).find((it) => isFile(`${it}/index.html`));
  const base = page ? findBase(page) : "/";
  if (page) addHomeScreen(page, base, name);
  startWith(app, `${manager} run start`);
  return { page, base, server: "serves_page" };
}

function builtHandler({ entry, page, base = findBase(page, path.dirname(entry)), servesPage, isSinglePage }) {
  const server = `${RELEASE}/server.mjs`;
  write(server, fs.readFileSync(new URL("server.js", import.meta.url)));
  const words = [server, entry, page].map((file) => `./${path.relative(app, file)}`);
  startWith(app, `node ${[...words, servesPage ? "/" : base].map(quoted).join(" ")}`);
  return {
    page,
    base,
    fallback: isSinglePage ? "index.html" : undefined,
    server: servesPage ? "serves_page" : "renders",
  };
}

function pageWithBackEnd(page) {
  startWith(backEnd.folder, `${manager} run ${backEnd.script}`);
  const scripts = filesIn(page).filter((file) => /\.(html|m?js)$/.test(file));
  const [address] = scripts.flatMap((file) => /\/\/localhost:\d{4}\b/.exec(readText(`${page}/${file}`)) ?? []);
  if (address) {
    notes.push(
      `The page calls http:${address}, which visitors can't reach. Ask the agent to call the server by a path ` +
        "alone, such as /api/items.",
    );
  }
  return { ...staticPage(page), server: "back_end" };
}

function buildPage() {
  const built = needsBuild && findPage(app, isBuilt);
  if (built) return built;
  // A build that only writes a style sheet, as Tailwind's does, leaves a plain site too.
  const isWhole = isFile(`${app}/index.html`) && !/\.(tsx?|jsx)["']/.test(readText(`${app}/index.html`));
  if (needsBuild && !isWhole) return undefined;
  copyPlainSite(app, PLAIN_SITE, notes);
  return isFile(`${PLAIN_SITE}/index.html`) && PLAIN_SITE;
}

function build() {
  if (!start) replaceSvelteAdapters(app);
  if (needsBuild) compile(app, manager, notes);
  if (!start && backEnd?.needsBuild) compile(backEnd.folder, manager, notes);

  // `next start` refuses a build with `output: "export"`, and the app may have no script for it.
  const isNextExport = isFile(`${app}/.next/export-detail.json`) && isFile(`${app}/out/index.html`);
  if (start && !isNextExport) return ownServer();
  if (isFile(`${app}/.next/BUILD_ID`) && !isNextExport) {
    startWith(app, "npx --no next start");
    return { base: "/", server: "serves_page" };
  }
  const handler = findHandler(app, isBuilt);
  if (handler) return builtHandler(handler);
  const page = buildPage();
  if (!page) throw new BuildFailure("It left no index.html, and no server that Takeback can run.");
  return backEnd ? pageWithBackEnd(page) : staticPage(page);
}

try {
  const plan = build();
  console.log(JSON.stringify({ ...plan, page: plan.page && `${path.relative(PROJECT, plan.page)}/`, notes }));
} catch (error) {
  console.error(error instanceof BuildFailure ? error.message : error);
  process.exitCode = 1;
}
