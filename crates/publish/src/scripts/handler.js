// Finds the request handler that a framework has built, whichever host it was meant for.
import fs from "node:fs";
import path from "node:path";
import { isFile, PROJECT, readJson, readText, write } from "./files.js";

/** A handler's module and its page's folder, where the build writes no description of them. */
const USUAL_PLACES = [
  ["dist/server/server.js", "dist/client"], // TanStack Start
  ["dist/server/entry.mjs", "dist/client"], // Astro on Node
  ["dist/_worker.js/index.js", "dist"], // Cloudflare Pages
  [".netlify/v1/functions/ssr/ssr.mjs", "dist"],
];

/** Adapters for other hosts write what only those hosts run, and some refuse a Node that they don't know. */
export function replaceSvelteAdapters(app) {
  for (const scope of [app, PROJECT].map((folder) => `${folder}/node_modules/@sveltejs`).filter(fs.existsSync)) {
    for (const name of fs.readdirSync(scope).filter((name) => /^adapter-(?!static)/.test(name))) {
      const description = { name: `@sveltejs/${name}`, version: "0.0.0", type: "module", exports: "./index.js" };
      fs.rmSync(`${scope}/${name}`, { recursive: true });
      write(`${scope}/${name}/package.json`, JSON.stringify(description));
      fs.copyFileSync(new URL("svelte_adapter.js", import.meta.url), `${scope}/${name}/index.js`);
    }
  }
}

function svelteKit(app) {
  const out = `${app}/.svelte-kit/release`;
  return { entry: `${out}/server/handler.js`, page: `${out}/client`, base: readText(`${out}/base`) };
}

function nitro(out) {
  const { preset, serverEntry = "server/index.mjs", publicDir = "public" } = readJson(`${out}/nitro.json`);
  const [entry, page] = [serverEntry, publicDir].map((file) => path.resolve(out, file));
  return preset && { entry, page, servesPage: /^node/.test(preset) };
}

function cloudflare(app) {
  const { configPath } = readJson(`${app}/.wrangler/deploy/config.json`);
  if (!configPath) return undefined;
  const file = path.resolve(app, ".wrangler/deploy", configPath);
  const { main = "", assets } = readJson(file);
  const [entry, page] = [main, assets?.directory ?? "../client"].map((to) => path.resolve(path.dirname(file), to));
  return { entry, page, isSinglePage: assets?.not_found_handling === "single-page-application" };
}

function vercel(app) {
  const out = `${app}/.vercel/output`;
  const name = ["_render", "__server", "__fallback"].find((name) => fs.existsSync(`${out}/functions/${name}.func`));
  const folder = `${out}/functions/${name}.func`;
  return name && { entry: `${folder}/${readJson(`${folder}/.vc-config.json`).handler}`, page: `${out}/static` };
}

export function findHandler(app, isBuilt) {
  const usual = USUAL_PLACES.map(([entry, page]) => ({ entry: `${app}/${entry}`, page: `${app}/${page}` }));
  const described = [svelteKit(app), nitro(`${app}/.output`), nitro(`${app}/dist`), cloudflare(app), vercel(app)];
  return [...described, ...usual].find((found) => found && isFile(found.entry) && isBuilt(found.entry));
}
