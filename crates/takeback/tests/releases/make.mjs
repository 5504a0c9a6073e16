// Runs a release's binary against the scripted model, and keeps what it wrote. See README.md.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { gzipSync } from "node:zlib";

const [binary, out] = process.argv.slice(2).map((file) => path.resolve(file));
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "takeback-release-"));
const OWNER = "owner-token";
const INHERITED = ["PATH", "HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "npm_config_registry"];
const env = {
  ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
  XDG_CONFIG_HOME: scratch,
  TAKEBACK_DATA_DIR: path.join(scratch, "data"),
  TAKEBACK_CACHE_DIR: path.resolve("target/test-cache"),
  TAKEBACK_LISTEN: "127.0.0.1:0",
  TAKEBACK_TOKEN: OWNER,
  TAKEBACK_POOL_SIZE: "0",
  TAKEBACK_CHECKS: "off",
};
const run = (...args) => execFileSync(binary, args, { env, encoding: "utf8" });

/** Starts a program that prints its address, and gives the port. */
async function start(program, args) {
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => child.kill());
  let printed = "";
  while (!/:\/\/[^:]+:\d+/.test(printed)) printed += await once(child.stdout, "data");
  return { child, url: `http://127.0.0.1:${/:\/\/[^:]+:(\d+)/.exec(printed)[1]}` };
}

async function send(method, url, body, token) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${url}: ${text}`);
  return text && JSON.parse(text);
}

const model = await start("target/debug/scripted-model", []);
const server = await start(binary, ["serve"]);
const api = (method, route, body, token = OWNER) => send(method, `${server.url}/api/v1${route}`, body, token);

await send("POST", `${model.url}/_rules`, { otherwise: { parts: [{ text: "Done." }] } });
await api("PUT", "/model", { provider: "openai", name: "saved", base_url: `${model.url}/v1`, api_key: "dummy-key" });
const { token } = await api("POST", "/users", { name: "Ada" });
const { id } = await api("POST", "/apps", { name: "Walrus diary" }, token);
const app = (method, route, body) => api(method, `/apps/${id}${route}`, body, token);

async function turn(prompt, command) {
  await send("POST", `${model.url}/_script`, [{ parts: [{ tool: { name: "shell", arguments: { command } } }] }]);
  const { status } = await app("POST", "/turns?wait=true", { prompt });
  if (status !== "accepted") throw new Error(`The turn "${prompt}" was ${status}.`);
}

// The page and the route use no library, which keeps the release small.
const FIRST_TURN = `echo '<!doctype html><html><head><title>Walrus diary</title></head><body>Walrus diary</body></html>' >index.html
cat >server/api.ts <<'END'
import { Hono } from "hono";
import pg from "pg";
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const query = { text: "SELECT text FROM notes", rowMode: "array" };
export default new Hono().get("/api/notes", async (c) => c.json((await pool.query(query)).rows));
END
psql -c "CREATE TABLE notes AS SELECT 'first note' AS text"
touch one; echo printed $((6 * 7)) tusks`;

await app("POST", "/database", { scaffold: true });
await app("PUT", "/secrets/PAY_KEY", { value: "dummy-pay-key-1234" });
await app("POST", "/exec", { command: "echo VITE_A=1 >.env; echo photo >/data/photo" });
await turn("abandoned", "touch abandoned");
await app("POST", "/undo");
await turn("a diary about walruses", FIRST_TURN);
await app("POST", "/publish", { copy_data: true });
await turn("call it a title", "touch two; psql -c 'ALTER TABLE notes RENAME text TO title'");
await app("POST", "/exec", { command: "echo draft >unsaved" });
await app("POST", "/stop");

const replies = { id, token, model: (await api("GET", "/status")).model, app: {} };
for (const route of ["/history", "/turns", "/operations", "/secrets", "/chat"]) {
  replies.app[route] = await app("GET", route);
}
server.child.kill();
await once(server.child, "exit");
model.child.kill();

fs.mkdirSync(out, { recursive: true });
const keep = (name, content) => fs.writeFileSync(path.join(out, name), content);
keep("replies.json.gz", gzipSync(JSON.stringify(replies), { level: 9 }));
keep("openapi.json.gz", gzipSync(run("openapi"), { level: 9 }));
const commands = run("--help")
  .match(/(?<=^ {2})[a-z]+/gm)
  .filter((command) => command !== "help");
const flags = (command) => new Set(run(command, "--help").match(/(?<=^ +(-\w, )?)--?[a-z][a-z-]*|(?<=env: )\w+/gm));
keep("flags.txt", commands.map((command) => `${command}: ${[...flags(command)].join(" ")}\n`).join(""));
const tar = ["--owner=0", "--group=0", "--numeric-owner", "--exclude=./sandboxes", "-C", env.TAKEBACK_DATA_DIR];
execFileSync("tar", ["-czf", path.join(out, "data.tar.gz"), ...tar, "."]);
run("backup", path.join(out, "server.takeback"));
run("backup", "--app", id, path.join(out, "app.takeback"));
// An overlay leaves a folder that not even its owner may enter.
execFileSync("chmod", ["-Rf", "u+rwX", scratch]);
fs.rmSync(scratch, { recursive: true });
