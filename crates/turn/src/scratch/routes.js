// The routes of server/api.ts, on the scratch copy. Lines on stdin begin the `data` check, ask for its report, and
// have the app's code forget its state.
import { execFile } from "node:child_process";
import http from "node:http";
import path from "node:path";
import readline from "node:readline";
import { format, promisify, stripVTControlCharacters } from "node:util";

const { port, mark, real, replay } = JSON.parse(process.argv[2]);
const ROUTES = "server/api.ts";
const WITH_SERVICES = "server/with-services.ts";
const MAX_FINDINGS = 50;

const run = promisify(execFile);
// Nothing reads stdout before the report, so the app's own output must not fill it.
const print = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
const found = new Map();
const note = (finding) => found.size < MAX_FINDINGS && !found.has(finding.key) && found.set(finding.key, finding);

// Hono logs what a route throws, and answers with a bare 500.
let logged = "";
console.error = (...words) => {
  logged = describe(format(...words));
  process.stderr.write(`${logged}\n`);
};
for (const event of ["unhandledRejection", "uncaughtException"]) process.on(event, (error) => console.error(error));

function describe(text) {
  const isTelling = (line) => !/^\s+at .*(node_modules|node:|\[eval)|: undefined,$/.test(line);
  return stripVTControlCharacters(text).split("\n").filter(isTelling).join("\n").slice(0, 1800).toWellFormed();
}

async function connected(connectionString, work) {
  const { default: pg } = await import("pg");
  const client = new pg.Client({ connectionString }).on("error", () => {});
  await client.connect();
  return work(client).finally(() => client.end());
}

async function moduleRunner() {
  const { createRunnableDevEnvironment, resolveConfig } = await import("vite");
  const config = await resolveConfig({ logLevel: "silent" }, "serve");
  const environment = createRunnableDevEnvironment("ssr", config, { runnerOptions: { hmr: false }, hot: false });
  await environment.init();
  return environment;
}

/** The code as it was at one moment. */
function startLoading() {
  const code = { since: Date.now(), environment: moduleRunner(), hasFailed: false };
  // `load` reports the error.
  code.environment.catch(() => {});
  return code;
}

let code = startLoading();

// The timers that the app's code has set, as opposed to those of the packages, which outlive it.
const timers = new Set();
for (const name of ["setTimeout", "setInterval"]) {
  globalThis[name] = new Proxy(globalThis[name], {
    apply(set, self, given) {
      const timer = set.apply(self, given);
      if (!/node_modules|node:/.test(new Error().stack.split("\n")[2])) timers.add(timer);
      return timer;
    },
  });
}

let hasForgotten = false;

async function forget() {
  for (const timer of timers) clearTimeout(timer);
  timers.clear();
  (await code.environment.catch(() => undefined))?.runner.clearCache();
  hasForgotten = true;
  return null;
}

/** Starts over if a loaded file has changed. Unlike a watcher, this cannot lag behind the agent's last write. */
async function followEdits() {
  const seen = code;
  const { config, moduleGraph } = await seen.environment.catch(() => ({}));
  const files = [...(moduleGraph?.fileToModulesMap.keys() ?? []), ...(config?.configFileDependencies ?? [])];
  // A service that has been added is in no loaded file.
  if (fs.existsSync("server/services")) files.push(path.resolve("server/services"));
  const isNew = (file) => !(fs.statSync(file, { throwIfNoEntry: false })?.ctimeMs < seen.since);
  const isOutdated =
    seen.hasFailed || files.filter((file) => path.isAbsolute(file) && !file.includes("\0")).some(isNew);
  if (isOutdated && code === seen) code = startLoading();
}

async function load(file, entry = file) {
  const from = code;
  try {
    return await (await from.environment).runner.import(`/${entry}`);
  } catch (error) {
    from.hasFailed = true;
    const summary = `A mistake in ${file}, or in what it imports, stops the app's server.`;
    note({ key: `${file} load`, summary, file, detail: describe(format(error)) });
    console.error(error);
  }
}

const loadRoutes = () => load(ROUTES, fs.existsSync(WITH_SERVICES) ? WITH_SERVICES : ROUTES);

async function serve(request, response) {
  // The old code's connections have complained by now, which is of no interest to whoever reads the log.
  if (hasForgotten) process.stderr.write(mark);
  hasForgotten = false;
  await followEdits();
  const api = (await loadRoutes())?.default;
  if (!api?.fetch) return response.writeHead(500).end(`The server's code did not load.\n${logged}`);
  // The checks tell a route that does not exist from a row that does not. Middleware takes two arguments.
  const matched = api.router?.match(request.method, request.url.split("?")[0])[0].map(([[, route]]) => route);
  const route = matched?.find(({ method, handler }) => method !== "ALL" || handler.length < 2);
  if (matched) response.setHeader("takeback-route", route?.path.replace(/\{.*?\}(?=\/|$)|[^ -~]/g, "") ?? "");
  const { getRequestListener } = await import("@hono/node-server");
  const respond = async (...asked) => {
    const reply = await api.fetch(...asked);
    if (reply.status === 500) {
      const route = `${request.method} ${request.url.split("?")[0]}`;
      const summary = `The app's server fails as the page opens, at ${route}.`;
      note({ key: route, summary, file: ROUTES, detail: logged || "It answered with status 500." });
    }
    return reply;
  };
  await getRequestListener(respond, { overrideGlobalObjects: false })(request, response);
}

async function drift() {
  if (!fs.existsSync("src/db/migrate.js") || !fs.existsSync(SCHEMA)) return [];
  const [schema, { is }, { PgTable, getTableConfig }] = await Promise.all([
    load(SCHEMA),
    import("drizzle-orm"),
    import("drizzle-orm/pg-core"),
  ]);
  const tables = Object.values(schema ?? {})
    .filter((value) => is(value, PgTable))
    .map(getTableConfig);
  if (!real) {
    const summary = "The app uses tables, but has no database.";
    return tables.length === 0
      ? []
      : [{ key: "no database", summary, file: SCHEMA, detail: "Call provision_database." }];
  }
  const findings = await connected(real, async (client) => [
    ...(await tableDrift(client, tables)),
    ...(await migrationDrift(client)),
  ]);
  return findings.length > 0 || tables.length === 0 ? findings : replayDrift(tables);
}

// A change that was made with psql fits the database, but is not in the code, so a clone would lack it.
async function replayDrift(tables) {
  const empty = replay.url;
  await run(replay.start[0], replay.start.slice(1));
  const migrated = run("node", ["src/db/migrate.js"], { env: { ...process.env, DATABASE_URL: empty } });
  const faults = await migrated.then(
    async () => (await connected(empty, (client) => tableDrift(client, tables))).map(({ summary }) => summary),
    (error) => [error.stderr],
  );
  if (faults.length === 0) return [];
  const summary = "The database was changed outside its migrations, so a new copy of the app would not work.";
  const advice = "Add a migration that is right for both, with `if not exists` or `if exists`, and apply it.";
  const detail = describe(`${advice} On an empty database, after all migrations:\n${faults.join("\n")}`);
  return [{ key: "replay", summary, file: SCHEMA, detail }];
}

async function serveSocket(request, socket, head) {
  socket.on("error", () => {});
  await followEdits();
  const upgrade = (await loadRoutes())?.upgrade;
  return upgrade ? upgrade(request, socket, head) : socket.destroy();
}

http.createServer(serve).on("upgrade", serveSocket).listen(port, "127.0.0.1");
const answer = (value) => print(`\n${mark}${JSON.stringify(value)}\n`);

function beginCheck() {
  const loaded = fs.existsSync(ROUTES) && loadRoutes();
  const compared = drift().then(
    (findings) => ({ outcome: "ran", findings }),
    (error) => ({ outcome: "skipped", reason: `The database could not be compared with the app: ${error.message}` }),
  );
  return Promise.all([compared, loaded]);
}

let checking;
for await (const line of readline.createInterface({ input: process.stdin })) {
  if (line === "check") checking = beginCheck();
  if (line === "forget") answer(await forget());
  if (line === "report") {
    const [outcome] = await checking;
    outcome.findings &&= [...outcome.findings.slice(0, MAX_FINDINGS), ...found.values()];
    answer(outcome);
  }
}
