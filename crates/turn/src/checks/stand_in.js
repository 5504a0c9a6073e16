// The app's server side while it is checked: its routes, on a copy of its database.
// It says when it listens. At a line on stdin it says what it has found, and ends.
import { once } from "node:events";
import http from "node:http";
import { format, stripVTControlCharacters } from "node:util";

const { port, scratchPort, mark, maxCopiedBytes } = JSON.parse(process.argv[2]);
const ROUTES = "server/api.ts";
const MAX_FINDINGS = 50;

const real = process.env.DATABASE_URL;
const say = (message) => new Promise((done) => process.stdout.write(`\n${mark}${JSON.stringify(message)}\n`, done));
const found = new Map();
const note = (finding) => found.size < MAX_FINDINGS && !found.has(finding.key) && found.set(finding.key, finding);

// Hono logs what a route throws, and answers with a bare 500.
let logged = "";
console.error = (...words) => {
  logged = describe(format(...words));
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

/** Points the app at a copy of its database. One that is too large to copy can be read, but not written. */
async function isolate() {
  try {
    const { rows } = await connected(real, (client) => client.query("select pg_database_size(current_database())"));
    if (Number(rows[0].pg_database_size) > maxCopiedBytes) throw new Error("too large");
    const { copy } = await scratch;
    await copyDatabase(real, copy);
    const { port, pathname } = new URL(copy);
    Object.assign(process.env, { DATABASE_URL: copy, PGPORT: port, PGDATABASE: pathname.slice(1) });
  } catch {
    process.env.PGOPTIONS = "-c default_transaction_read_only=on";
  }
}

async function moduleRunner({ createRunnableDevEnvironment, resolveConfig }) {
  const config = await resolveConfig({ logLevel: "silent" }, "serve");
  const environment = createRunnableDevEnvironment("ssr", config, { runnerOptions: { hmr: false }, hot: false });
  await environment.init();
  return environment.runner;
}

async function load(file) {
  try {
    return await (await runner).import(`/${file}`);
  } catch (error) {
    const summary = `A mistake in ${file}, or in what it imports, stops the app's server.`;
    note({ key: `${file} load`, summary, file, detail: describe(format(error)) });
  }
}

/** In place of Takeback's mail routes: there are no contacts, and nothing goes out. */
function serveMail(request, response) {
  const receipt = { status: "kept", to: [], delivered: 0, error: null };
  response.end(JSON.stringify(request.method === "GET" ? [] : receipt));
}

async function serve(request, response) {
  if (request.url.startsWith("/mail/")) return serveMail(request, response);
  const api = (await routes)?.default;
  if (!api?.fetch) return response.writeHead(500).end();
  const { getRequestListener } = await import("@hono/node-server");
  const answer = async (...asked) => {
    const reply = await api.fetch(...asked);
    if (reply.status === 500 && !logged.includes("in a read-only transaction")) {
      const route = `${request.method} ${request.url.split("?")[0]}`;
      const summary = `The app's server fails as the page opens, at ${route}.`;
      note({ key: route, summary, file: ROUTES, detail: logged || "It answered with status 500." });
    }
    return reply;
  };
  await getRequestListener(answer, { overrideGlobalObjects: false })(request, response);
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
  const { replay: empty } = await scratch;
  const migrated = run("node", ["src/db/migrate.js"], { env: { ...process.env, DATABASE_URL: empty, PGOPTIONS: "" } });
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

const server = http.createServer(serve).listen(port, "127.0.0.1");
await once(server, "listening");
process.env.TAKEBACK_MAIL_URL &&= `http://127.0.0.1:${port}/mail`;
const asked = once(process.stdin, "data");
const scratch = real && startScratch(scratchPort);
// None of the app's code runs while it could still write to the real database.
const runner = Promise.all([real && isolate(), import("vite")]).then(([, vite]) => moduleRunner(vite));
const routes = fs.existsSync(ROUTES) && load(ROUTES);
const compared = drift().then(
  (findings) => ({ outcome: "ran", findings }),
  (error) => ({ outcome: "skipped", reason: `The database could not be compared with the app: ${error.message}` }),
);
await say("listening");

await asked;
const [outcome] = await Promise.all([compared, routes]);
outcome.findings &&= [...outcome.findings.slice(0, MAX_FINDINGS), ...found.values()];
if (real) await scratch.then(removeScratch).catch(() => {});
await say(outcome);
process.exit();
