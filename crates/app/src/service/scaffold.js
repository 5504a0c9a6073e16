// Adds files, scripts and packages to the app in the current folder, and replaces nothing that someone wrote.
// Its argument is JSON: the template's package.json, for each part its files and the packages that they need, and the
// digests of outdated files.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

const { template, parts, outdated } = JSON.parse(process.argv[1]);
const done = { added: [], kept: [] };

function refuse(why) {
  console.error(why);
  process.exit(1);
}

function readManifest() {
  try {
    const text = fs.readFileSync("package.json", "utf8").replace(/^\uFEFF/, "");
    return { text, json: JSON.parse(text) };
  } catch (error) {
    refuse(`The app's package.json cannot be read: ${error.message}`);
  }
}

// From now on the page may not import src/db/, so an app that keeps browser code there would break.
function requireOwnFolder() {
  if (!fs.existsSync("src/db") || fs.existsSync("src/db/migrate.js")) return;
  const isOther = (file) => /\.[jt]sx?$/.test(file) && !fs.readFileSync(`src/db/${file}`, "utf8").includes("drizzle");
  const other = fs.readdirSync("src/db", { recursive: true }).find(isOther);
  if (other) refuse(`src/db/ is for the database, but holds src/db/${other}. Have that moved first.`);
}

function isOutdated(file) {
  const text = fs.lstatSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file, "utf8") : "";
  return outdated.includes(createHash("sha256").update(text.replaceAll("\r\n", "\n")).digest("hex"));
}

// Otherwise the published app would run with none of the services' guards.
function requireServicesServed() {
  const file = "server/main.ts";
  if (!fs.existsSync(file) || isOutdated(file) || fs.readFileSync(file, "utf8").includes("./with-services")) return;
  refuse(`${file} was changed by hand. Have it import its routes from "./with-services" in place of "./api" first.`);
}

function addFile(file, text) {
  if (done.added.includes(file) || done.kept.includes(file)) return;
  if (isOutdated(file)) fs.rmSync(file);
  if (fs.lstatSync(file, { throwIfNoEntry: false })) return done.kept.push(file);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text, { flag: "wx" });
  done.added.push(file);
}

function addScripts(scripts = {}) {
  const { text, json } = readManifest();
  const isFree = ([name]) => [undefined, template.scripts[name]].includes(json.scripts?.[name]);
  const free = Object.entries(scripts).filter(isFree);
  if (free.length === 0) return;
  json.scripts = { ...json.scripts, ...Object.fromEntries(free) };
  const written = `${JSON.stringify(json, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`;
  fs.writeFileSync("package.json", text.includes("\r\n") ? written.replaceAll("\n", "\r\n") : written);
}

// The template has most of them, so in an app that was made from it this rarely needs the network.
function addPackages(names, dependencies) {
  const { json } = readManifest();
  const isMissing = (name) => !json.dependencies?.[name] && !json.devDependencies?.[name];
  const missing = [...new Set([...names, ...Object.keys(dependencies)])].filter(isMissing);
  for (const [versions, flag] of [
    [{ ...template.dependencies, ...dependencies }, "--save-prod"],
    [template.devDependencies, "--save-dev"],
  ]) {
    const wanted = missing.filter((name) => versions[name]).map((name) => `${name}@${versions[name]}`);
    if (wanted.length > 0) execFileSync("npm", ["install", "--prefer-offline", flag, ...wanted], { stdio: "pipe" });
  }
}

try {
  const hasDatabase = parts.some(({ files }) => "src/db/migrate.js" in files);
  if (hasDatabase) requireOwnFolder();
  const files = parts.flatMap(({ files }) => Object.entries(files));
  if (files.some(([file]) => file.startsWith("server/services/"))) requireServicesServed();
  const dependencies = parts.map(({ files }) => JSON.parse(files["package.json"] ?? "{}").dependencies);
  addPackages(
    parts.flatMap(({ packages }) => packages),
    Object.assign({}, ...dependencies),
  );
  for (const [file, text] of files) {
    if (file === "package.json") addScripts(JSON.parse(text).scripts);
    else addFile(file, text);
  }
  if (hasDatabase) fs.mkdirSync("src/db/migrations", { recursive: true });
} catch (error) {
  refuse(error.message);
}
console.log(JSON.stringify(done));
