// Reading the project's files.
import fs from "node:fs";
import path from "node:path";

export const PROJECT = "/app";
/** Holds what a build adds to the project. */
export const RELEASE = `${PROJECT}/.release`;

export const isFile = (file) => fs.existsSync(file) && fs.lstatSync(file).isFile();
export const readText = (file) => (isFile(file) ? fs.readFileSync(file, "utf8") : "");

/** Gives an empty object if the file is missing or is no JSON. */
export function readJson(file) {
  try {
    return JSON.parse(readText(file).trim()) ?? {};
  } catch {
    return {};
  }
}

export function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
}

/** All that is in a folder, at any depth. It enters no link and no node_modules. */
export function* walk(folder) {
  for (const entry of fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : []) {
    const file = path.join(folder, entry.name);
    yield { file, entry };
    if (entry.isDirectory() && entry.name !== "node_modules") yield* walk(file);
  }
}

/** The paths of a folder's regular files, relative to it. */
export const filesIn = (folder) =>
  [...walk(folder)].filter(({ entry }) => entry.isFile()).map(({ file }) => path.relative(folder, file));

export const isHidden = (file) => file.split("/").some((name) => name.startsWith(".") && name !== ".well-known");
