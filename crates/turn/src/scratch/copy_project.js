// Brings a copy of the project up to date. It prints a line if it replaced packages.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const { copy, isFresh } = JSON.parse(process.argv[1]);
const STAMPS = `${copy}.json`;
/** Each dev server has its own. They are kept between turns, so that the next start is quick. */
const CACHES = /^\.(git|astro|cache|next|nuxt|output|parcel-cache|svelte-kit|takeback|turbo|vite.*)$/;
/** A package manager writes one of these at each install. */
const INSTALL_RECORDS = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];
/** How long the scratch server's watcher may take to notice a change. */
const WATCHER_DELAY_MS = 300;

const namesIn = (folder) => fs.readdirSync(folder).filter((name) => !CACHES.test(name));
const changedAt = (file) => fs.lstatSync(file, { throwIfNoEntry: false })?.ctimeMs;
const isPackages = (file) => path.basename(file) === "node_modules";
const remove = (file) => fs.rmSync(path.join(copy, file), { recursive: true, force: true });

/** Each path below `root`, parents first, with a stamp that changes when it does. */
function list(root, folder = "", stamps = new Map()) {
  for (const name of namesIn(path.join(root, folder))) {
    const [file, full] = [path.join(folder, name), path.join(root, folder, name)];
    const stats = fs.lstatSync(full, { throwIfNoEntry: false });
    if (stats?.isDirectory() && isPackages(file)) {
      stamps.set(file, [...namesIn(full), ...INSTALL_RECORDS.map((it) => changedAt(path.join(full, it)))].join());
    } else if (stats?.isDirectory()) {
      list(root, file, stamps.set(file, "folder"));
    } else if (stats?.isFile() || stats?.isSymbolicLink()) {
      stamps.set(file, `${stats.ino} ${stats.size} ${stats.ctimeMs}`);
    }
  }
  return stamps;
}

// Links would be quicker, but Turbopack and Vite refuse files that lie outside the project.
function copyPackages(folder) {
  const bytes = Number.parseInt(execFileSync("du", ["-sb", folder], { encoding: "utf8" }), 10);
  if (bytes > Number(process.env.SANDBOX_DISK_BYTES) / 5) {
    throw new Error("The packages take more than a fifth of the app's disk.");
  }
  remove(folder);
  fs.mkdirSync(path.join(copy, folder));
  const packages = namesIn(folder).map((name) => path.join(folder, name));
  if (packages.length > 0) execFileSync("cp", ["-a", "--reflink=auto", "--", ...packages, path.join(copy, folder)]);
  console.log(folder);
}

function copyEntry(file, stamp) {
  const target = path.join(copy, file);
  if (stamp === "folder") return fs.mkdirSync(target, { recursive: true });
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return copyPackages(file);
  // A plain file is overwritten, so that the watcher sees a change and not a deletion.
  if (!stats?.isFile() || !fs.lstatSync(target, { throwIfNoEntry: false })?.isFile()) remove(file);
  if (stats?.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(file), target);
  else if (stats) fs.copyFileSync(file, target, fs.constants.COPYFILE_FICLONE);
}

async function update() {
  fs.mkdirSync(copy, { recursive: true });
  const copied = new Map(fs.existsSync(STAMPS) ? JSON.parse(fs.readFileSync(STAMPS, "utf8")) : []);
  const wanted = list(process.cwd());
  // A fresh start also drops what the last scratch server wrote into the project.
  const present = isFresh ? list(copy) : copied;
  const isFolder = (stamps, file) => stamps.get(file) === "folder";
  const gone = [...present.keys()].filter((it) => !wanted.has(it) || isFolder(wanted, it) !== isFolder(present, it));
  const changed = [...wanted].filter(
    ([file, stamp]) => copied.get(file) !== stamp || !present.has(file) || (isFresh && !isPackages(file)),
  );
  if (gone.length + changed.length === 0) return;
  // If this is cut short, the next run copies everything.
  fs.rmSync(STAMPS, { force: true });
  gone.reverse().forEach(remove);
  for (const [file, stamp] of changed) copyEntry(file, stamp);
  fs.writeFileSync(`${STAMPS}.new`, JSON.stringify([...wanted]));
  fs.renameSync(`${STAMPS}.new`, STAMPS);
  if (!isFresh) await sleep(WATCHER_DELAY_MS);
}

await update().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
