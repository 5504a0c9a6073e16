// What a build made for browsers: where that is, under which path it expects to be served, and how it routes.
import path from "node:path";
import { filesIn, isFile, isHidden, readText } from "./files.js";

const USUAL_FOLDERS = ["dist", "build", "out", ".output/public", ".vercel/output/static"];
const FRONT_PAGES = ["index.html", "200.html"];
const SCRIPT_OR_STYLE = /["'`](\/[^"'`\s?#<>]+\.(?:m?js|css))["'`?]/g;

/** The folder nearest to the app's own in which the build has written a front page. */
export function findPage(app, isBuilt) {
  const hasPage = (folder) => FRONT_PAGES.some((name) => isFile(`${folder}/${name}`));
  const usual = USUAL_FOLDERS.map((folder) => `${app}/${folder}`).filter(hasPage);
  // A build may write outside its own package, as `outDir: "../dist"` does.
  const others = filesIn("/app")
    .filter((file) => !isHidden(file) && FRONT_PAGES.includes(path.basename(file)) && isBuilt(`/app/${file}`))
    .map((file) => path.dirname(`/app/${file}`))
    // The project's own folders hold its source too.
    .filter((folder) => !`${app}/`.startsWith(`${folder}/`))
    .sort((one, other) => one.split("/").length - other.split("/").length);
  const isFresh = (folder) => FRONT_PAGES.some((name) => isFile(`${folder}/${name}`) && isBuilt(`${folder}/${name}`));
  return usual.find(isFresh) ?? others[0] ?? usual[0];
}

/** `/shop/` if the page asks for `/shop/assets/a.js` and the build holds `assets/a.js`. */
export function findBase(page, serverFolder) {
  const files = new Set(filesIn(page));
  const texts = FRONT_PAGES.map((name) => `${page}/${name}`);
  if (serverFolder) texts.push(...filesIn(serverFolder).map((file) => `${serverFolder}/${file}`));
  for (const text of texts.filter((file) => /\.(html|m?js)$/.test(file))) {
    const bases = [...readText(text).matchAll(SCRIPT_OR_STYLE)].flatMap(([, url]) => {
      const names = decodeURIComponent(url.replace(/%(?![0-9a-f]{2})/gi, "%25")).split("/");
      const start = names.findIndex((_, index) => files.has(names.slice(index).join("/")));
      return url.startsWith("//") || start < 0 ? [] : [`${names.slice(0, start).join("/")}/`];
    });
    // A hand-written link to /style.css may stand beside the bundler's, which have the base.
    const count = (base) => bases.filter((other) => other === base).length;
    if (bases.length > 0) return bases.sort((one, other) => count(other) - count(one) || other.length - one.length)[0];
  }
  return /<base\s+href=["'](\/(?:[\w.~-]+\/)*)["']/i.exec(readText(`${page}/index.html`))?.[1] ?? "/";
}

/** The page that answers paths with no file, so that a router in the browser can show them. */
export function findFallback(page, { isPlain, hasHandwritten404 }) {
  const files = filesIn(page);
  if (files.includes("200.html")) return "200.html";
  if (!files.includes("index.html")) return undefined;
  const has404 = files.includes("404.html");
  if (!has404 && !isPlain) return "index.html";
  // Apps that were made for GitHub Pages have a 404.html only to reach their router.
  const isCopy = readText(`${page}/404.html`) === readText(`${page}/index.html`);
  const routes = (file) => /\.(html|m?js)$/.test(file) && readText(`${page}/${file}`).includes("pushState");
  const isOnlyPage = files.every((file) => !file.endsWith(".html") || ["index.html", "404.html"].includes(file));
  const hasRouter = (isPlain ? isOnlyPage : hasHandwritten404 && (isOnlyPage || isShell(page))) && files.some(routes);
  return isCopy || hasRouter ? "index.html" : undefined;
}

/** Whether the front page is an empty element that a script fills. */
const isShell = (page) => /<div id=["']?(root|app)["']?>\s*<\/div>/.test(readText(`${page}/index.html`));
