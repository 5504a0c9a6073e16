// Vite with the app's own config, and with the routes of server/api.ts under /api whenever that file is there.
// So the routes need no restart when they come or go, and nothing in vite.config.ts.
import fs from "node:fs";
import module from "node:module";
import path from "node:path";

module.enableCompileCache?.();
const vite = await import("vite");

const { port } = JSON.parse(process.argv[2]);
const ROUTES = path.resolve("server/api.ts");
const WITH_SERVICES = path.resolve("server/with-services.ts");

const isForRoutes = ({ url }) => /^\/api([/?]|$)/.test(url) && fs.existsSync(ROUTES);

function isServerCode(file) {
  const isIn = (folder, sign) => file.startsWith(path.resolve(folder) + path.sep) && fs.existsSync(sign);
  return isIn("server", ROUTES) || isIn("src/db", "src/db/migrate.js");
}

function answer(response, status, text) {
  if (response.headersSent) return response.destroy();
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(text);
}

async function serveRoute(load, request, response) {
  try {
    const { getRequestListener } = await import("@hono/node-server");
    const { default: api } = await load();
    await getRequestListener(api.fetch.bind(api), { overrideGlobalObjects: false })(request, response);
  } catch (error) {
    console.error(error);
    answer(response, 500, "The server's code did not load. Its log says why.");
  }
}

function asksForServerCode(url) {
  try {
    const asked = decodeURIComponent(url.split(/[?#]/)[0]);
    const file = asked.startsWith("/@fs/") ? path.resolve(asked.slice(4)) : path.join(process.cwd(), asked);
    return isServerCode(file) && fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

const serverSide = {
  name: "takeback:server",
  enforce: "pre",
  configureServer(server) {
    let runner;
    // It loads again whatever has changed since the last request.
    const load = () => {
      runner ??= vite.createServerModuleRunner(server.environments.ssr, { hmr: false });
      return runner.import(fs.existsSync(WITH_SERVICES) ? WITH_SERVICES : ROUTES);
    };
    server.middlewares.use((request, response, next) => {
      if (asksForServerCode(request.url)) return answer(response, 403, "Server code is not sent to the browser.");
      return isForRoutes(request) ? serveRoute(load, request, response) : next();
    });
    server.httpServer.on("upgrade", async (request, socket, head) => {
      if (!isForRoutes(request) || !fs.existsSync(WITH_SERVICES)) return;
      socket.on("error", () => {});
      const { upgrade } = await load().catch(() => ({}));
      upgrade?.(request, socket, head);
    });
  },
  load(id, options) {
    if (!options?.ssr && isServerCode(id)) this.error("Server code is not sent to the browser.");
  },
  // The page shows what the old routes said.
  hotUpdate({ file, modules, server }) {
    if (this.environment.name === "ssr" && modules.length > 0 && isServerCode(file)) {
      server.environments.client.hot.send({ type: "full-reload" });
    }
  },
};

// Vite has the page fetch a deleted module again, which fails. Only the modules that still import it need an update.
const deletedFiles = {
  name: "takeback:deleted-files",
  hotUpdate({ type, modules, timestamp }) {
    if (type !== "delete" || this.environment.name !== "client") return;
    for (const gone of modules) this.environment.moduleGraph.invalidateModule(gone, new Set(), timestamp, true);
    const importers = new Set(modules.flatMap((gone) => [...gone.importers]));
    return [...importers].filter(({ file }) => file && fs.existsSync(file));
  },
};

// Vite's watcher drops a change that follows another to the same file within 50 ms, as after a quick undo and redo,
// and the preview would show the version in between for good. Its raw events are never dropped, so after each this
// looks at the file again, and tells Vite what it has missed.
const LOOK_AGAIN_AFTER_MS = 120; // The watcher itself reports a deletion only after 100 ms.

/** A text that differs for each content that a file has had, or `undefined` if there is no such file. */
function stampOf(file) {
  try {
    const stats = fs.statSync(file);
    return stats.isFile() ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : undefined;
  } catch {
    return undefined;
  }
}

const missedChanges = {
  name: "takeback:missed-changes",
  configureServer({ watcher }) {
    // For each file that has changed: its stamp when Vite last heard of it, and the timer to look at it again.
    const known = new Map();
    for (const event of ["add", "change", "unlink"]) {
      watcher.on(event, (file) => known.set(file, { ...known.get(file), stamp: stampOf(file) }));
    }

    function tellIfMissed(file) {
      const [before, now] = [known.get(file).stamp, stampOf(file)];
      if (now === before) return;
      const event = now ? (before ? "change" : "add") : "unlink";
      watcher.emit(event, file);
      watcher.emit("all", event, file);
    }

    // Of the raw events, those of a file's folder are enough. They come even once the file has been replaced.
    watcher.on("raw", (_event, name, details) => {
      const file = path.join(details?.watchedPath ?? "", name ?? "");
      const entry = known.get(file);
      if (!entry) return;
      clearTimeout(entry.timer);
      entry.timer = setTimeout(tellIfMissed, LOOK_AGAIN_AFTER_MS, file);
    });
  },
};

// Vite reads its config before it watches it, and ignores a change that comes while it restarts. So after each start
// this looks for a config file that has changed since that start began.
let startedAt = Date.now();

const missedConfig = {
  name: "takeback:missed-config",
  configureServer(server) {
    const { config, httpServer, restart, watcher } = server;
    let restarting;
    server.restart = (...options) => {
      if (!restarting) startedAt = Date.now();
      restarting ??= restart(...options).finally(() => {
        restarting = undefined;
      });
      return restarting;
    };

    function tellIfMissed() {
      const changedAt = (file) => fs.statSync(file, { throwIfNoEntry: false })?.ctimeMs;
      const isNew = (file) => changedAt(file) > startedAt && changedAt(file) < Date.now();
      const missed = config.configFileDependencies.find(isNew);
      if (missed) watcher.emit("change", missed);
    }
    const lookAgain = () => setTimeout(tellIfMissed, LOOK_AGAIN_AFTER_MS);
    httpServer.once("listening", () => {
      lookAgain();
      watcher.once("ready", lookAgain);
    });
  },
};

// With no package.json, the files are a site as they stand. Vite would refuse their import maps and loose HTML.
const isPlain = () => !fs.existsSync("package.json");
const PLAIN_TYPES = { ".html": "text/html", ".js": "text/javascript", ".mjs": "text/javascript" };

function plainFile(url) {
  const asked = path.join(process.cwd(), path.normalize(decodeURIComponent(url.split(/[?#]/)[0])));
  const isFile = (file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile();
  const file = [asked, `${asked}.html`, ...(asked.endsWith("/") ? [`${asked}index.html`] : [])].find(isFile);
  return file && !file.includes("/node_modules/") && path.extname(file) in PLAIN_TYPES ? file : undefined;
}

const plainSite = {
  name: "takeback:plain-site",
  configureServer(server) {
    server.watcher.on("all", () => isPlain() && server.ws.send({ type: "full-reload", path: "*" }));
    server.middlewares.use((request, response, next) => {
      if (!isPlain()) return next();
      const file = plainFile(request.url);
      const firstPage = !file && request.url === "/" && fs.readdirSync(".").find((name) => name.endsWith(".html"));
      if (firstPage) return response.writeHead(302, { location: `/${encodeURIComponent(firstPage)}` }).end();
      if (!file) return next();
      response.writeHead(200, { "content-type": PLAIN_TYPES[path.extname(file)], "cache-control": "no-cache" });
      response.write(fs.readFileSync(file));
      response.end(file.endsWith(".html") ? '<script type="module" src="/@vite/client"></script>' : "");
    });
  },
};

try {
  const server = await vite.createServer({
    ...(isPlain() && { appType: "mpa", optimizeDeps: { noDiscovery: true } }),
    plugins: [serverSide, deletedFiles, missedChanges, missedConfig, plainSite],
    server: { host: "127.0.0.1", port, strictPort: true },
  });
  await server.listen();
  server.config.logger.info("Vite is ready.");
} catch (error) {
  console.error(`The dev server did not start:\n${error?.stack ?? error}`);
  process.exit(1);
}
// A promise that a route forgets must not take the preview down.
process.on("unhandledRejection", (error) => console.error(error));
setTimeout(() => module.flushCompileCache?.(), 10_000);
