// Plays the tour's tool calls on a copy of the template. The template and the app after each step
// must lint, type-check and leave no file unimported, and no call may leave an import dangling.
// Then it adds the files of each service, which must lint, type-check, build and serve.
// Usage: node scripts/check-templates.mjs (after `npm ci` in web/, whose Biome it uses)
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const repo = path.dirname(import.meta.dirname);
const tourDir = path.join(repo, "templates/tour");
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "takeback-templates-"));
// Under templates/, because biome.json covers only the folders it names.
const app = path.join(scratch, "templates/app");

const read = (file) => fs.readFileSync(path.resolve(app, file), "utf8");
const PATH = `${process.env.PATH}:${path.join(repo, "web/node_modules/.bin")}`;
const shell = (command) => execSync(command, { cwd: app, stdio: "inherit", env: { ...process.env, PATH } });

function write(file, text) {
  fs.mkdirSync(path.dirname(path.join(app, file)), { recursive: true });
  fs.writeFileSync(path.join(app, file), text);
}

function play({ name, arguments: args, content_from }) {
  switch (name) {
    case "read_file":
      return read(args.path);
    case "write_file":
      return write(args.path, read(path.join(tourDir, content_from)));
    case "edit_file": {
      const parts = read(args.path).split(args.old);
      if (parts.length !== 2) throw new Error(`${args.path} has ${parts.length - 1} matches for: ${args.old}`);
      return write(args.path, parts.join(args.new));
    }
    case "shell":
      return shell(args.command);
    default:
      throw new Error(`The tour calls an unknown tool, ${name}`);
  }
}

/** The files that `file` reaches through relative imports. Throws if one is missing. */
function reachableFrom(file, seen = new Set()) {
  if (seen.has(file)) return seen;
  seen.add(file);
  for (const [, specifier] of read(file).matchAll(/(?:from|import) "(\.[^"]+)"/g)) {
    const candidates = ["", ".ts", ".tsx"].map((suffix) => path.join(path.dirname(file), specifier + suffix));
    const target = candidates.find((candidate) => fs.existsSync(path.join(app, candidate)));
    if (!target) throw new Error(`${file} imports ${specifier}, which does not exist at that point`);
    reachableFrom(target, seen);
  }
  return seen;
}

function verify() {
  const reachable = reachableFrom("src/main.tsx");
  const unimported = fs
    .readdirSync(path.join(app, "src"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(app, path.join(entry.parentPath, entry.name)))
    .filter((file) => !reachable.has(file) && !file.startsWith("src/kit/"));
  if (unimported.length > 0) throw new Error(`Nothing imports ${unimported.join(", ")}`);
  shell("biome check --error-on-warnings --vcs-enabled=false src");
  shell("npm run --silent typecheck");
  shell("npm run --silent build -- --logLevel warn");
}

function addScaffold(name) {
  const manifest = JSON.parse(read("package.json"));
  fs.cpSync(path.join(repo, "templates", name), app, { recursive: true });
  const { scripts, dependencies } = JSON.parse(read("package.json"));
  Object.assign(manifest.scripts, scripts);
  Object.assign(manifest.dependencies, dependencies);
  write("package.json", JSON.stringify(manifest));
}

/** As a clone runs in production. */
async function verifyServer(statusOfNoRoute) {
  shell("biome check --error-on-warnings --vcs-enabled=false src server");
  // The app itself checks only as much of the kit as it uses.
  write("tsconfig.all.json", JSON.stringify({ extends: "./tsconfig.json", exclude: [] }));
  shell("npm run --silent typecheck -- --project tsconfig.all.json");
  shell("npm run --silent build -- --logLevel warn");
  const server = spawn("node", ["dist/server/main.js"], {
    cwd: app,
    env: { ...process.env, PORT: "0", APP_URL: "http://localhost" },
  });
  try {
    server.stderr.pipe(process.stderr);
    const [said] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
    const get = (route) => fetch(new URL(route, /http\S+/.exec(said)[0]));
    assert.deepEqual(await (await get("/api/health")).json(), { ok: true });
    assert.equal((await get("/api/none")).status, statusOfNoRoute);
    assert.match(await (await get("/any/page")).text(), /<div id="root">/);
  } finally {
    server.kill();
  }
}

try {
  fs.cpSync(path.join(repo, "templates/react"), app, { recursive: true });
  fs.copyFileSync(path.join(repo, "biome.json"), path.join(scratch, "biome.json"));
  console.log("Template");
  shell("npm ci --prefer-offline --no-audit --no-fund");
  verify();
  for (const step of JSON.parse(read(path.join(tourDir, "tour.json"))).steps) {
    console.log(`Tour: ${step.prompt}`);
    for (const call of step.replies.flatMap((reply) => reply.calls ?? [])) {
      play(call);
      reachableFrom("src/main.tsx");
    }
    verify();
  }
  console.log("Server");
  addScaffold("server");
  await verifyServer(404);
  console.log("Every service");
  for (const scaffold of [
    "database",
    "mail",
    "access",
    "accounts",
    "files",
    "schedules",
    "ai",
    "realtime",
    "payments",
  ]) {
    addScaffold(scaffold);
  }
  shell("npm install --prefer-offline --no-audit --no-fund");
  await verifyServer(401);
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
