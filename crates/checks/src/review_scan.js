// Lists the routes of the app's server, and the keys in what is sent to browsers.
import fs from "node:fs";
import path from "node:path";
import { parseEnv } from "node:util";

const { mark } = JSON.parse(process.argv[2]);
const PROJECT = "/app";
const MAX_FILE_BYTES = 5 << 20;
const KEYS = {
  "a Stripe secret key": /\b([sr]k_(live|test)|whsec)_\w{16,}/,
  "a key for an AI service": /\b(sk-[\w-]{24,}|gsk_\w{30,}|hf_[A-Za-z]{30,})/,
  "an AWS key": /\bAKIA[A-Z0-9]{16}\b/,
  "a GitHub token": /\b(gh[pousr]_\w{30,}|github_pat_\w{30,})/,
  "a Slack token": /\bxox[abprs]-[\w-]{20,}|hooks\.slack\.com\/services\/T\w+\/\w+\/\w+/,
  "a key for sending email": /\b(re_[A-Za-z0-9]{8,}_\w{16,}|SG\.[\w-]{20,}\.[\w-]{20,})/,
  "a Supabase secret key": /\bsb_secret_[\w-]{16,}/,
  "a private key": /-----BEGIN [A-Z ]*PRIVATE KEY-----(\s|\\n)+[\w+/]{40}/,
  "a database's password": /\b(postgres(ql)?|mysql|mongodb(\+srv)?):\/\/[^\s:@/]+:[^\s@/$]{4,}@[\w-]+\.[\w.-]+/,
};
const gaps = [];

function* filesIn(folder) {
  for (const entry of fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : []) {
    const file = path.join(folder, entry.name);
    if (/^(\.|(node_modules|dist|build)$)/.test(entry.name)) continue;
    if (entry.isDirectory()) yield* filesIn(file);
    else if (entry.isFile() && fs.statSync(file).size < MAX_FILE_BYTES) yield file;
  }
}

const read = (file) => [path.relative(PROJECT, path.resolve(file)), fs.readFileSync(file, "utf8")];
const sources = [...filesIn(PROJECT)].filter((file) => /\.([cm]?[jt]sx?|vue|svelte|html)$/.test(file)).map(read);

async function routesOfTemplate() {
  const { runnerImport } = await import("vite");
  const { module } = await runnerImport(path.resolve("server/api.ts"), { logLevel: "silent" });
  return module.default.routes.filter(({ method }) => method !== "ALL").map(({ method, path }) => ({ method, path }));
}

/** Routes as Express and its kin write them, and as Next.js and SvelteKit name their files. */
function routesInText([file, text]) {
  const named = /(?:^|\/)(?:app|routes)(\/.*?)\/(?:route|\+server)\.[jt]s$/.exec(file)?.[1];
  const ofFile = [
    ...(named ? text.matchAll(/export (?:async function|function|const) (GET|POST|PUT|PATCH|DELETE)\b/g) : []),
  ];
  const calls = [...text.matchAll(/\b(?:app|router|api|server)\.(get|post|put|patch|delete)\(\s*["'`](\/[^"'`$]*)/g)];
  return [
    ...ofFile.map(([, method]) => ({ method, path: named.replace(/\/\(\w+\)/g, "").replace(/\[(\w+)\]/g, ":$1") })),
    ...calls.map(([, method, path]) => ({ method: method.toUpperCase(), path })),
  ];
}

async function routes() {
  if (!fs.existsSync("server/api.ts")) return sources.flatMap(routesInText);
  return routesOfTemplate().catch((error) => {
    gaps.push(`The server's code did not load: ${error.message}`);
    return [];
  });
}

/** Each source file with the code that is left of it in the build, where variables have their values. */
async function bundled() {
  process.env.NODE_ENV = "production";
  const { build } = await import("vite");
  const built = await build({ logLevel: "silent", build: { write: false, minify: false, outDir: "/tmp/reviewed" } });
  return [built].flat().flatMap(({ output }) =>
    output.flatMap(({ modules, fileName, source }) => {
      if (!modules) return typeof source === "string" ? [[fileName, source]] : [];
      const own = Object.entries(modules).filter(([id]) => id.startsWith(PROJECT) && !id.includes("/node_modules/"));
      return own.map(([id, { code }]) => [path.relative(PROJECT, id.split("?")[0]), code ?? ""]);
    }),
  );
}

async function sentToBrowsers() {
  const copied = ["public", "static"].flatMap((folder) => [...filesIn(folder)]).map(read);
  if (!fs.existsSync("package.json")) return [...filesIn(".")].map(read);
  return bundled().then(
    (modules) => [...copied, ...modules],
    () => {
      gaps.push(
        "It has no Vite build that works, so only its public files and client components were searched for keys.",
      );
      return [...copied, ...sources.filter(([, text]) => /^\s*["']use client["']/.test(text))];
    },
  );
}

/** The variables whose names say that they are secret. A name such as VITE_SUPABASE_ANON_KEY does not. */
function secretVariables() {
  const files = fs.readdirSync(".").filter((name) => /^\.env(?!\.example)/.test(name) && fs.statSync(name).isFile());
  const variables = files.flatMap((file) => Object.entries(parseEnv(fs.readFileSync(file, "utf8"))));
  const isSecret = ([name, value]) => /SECRET|PRIVATE|PASSWORD|SERVICE_ROLE|ADMIN/.test(name) && value.length >= 8;
  return [...variables, ...Object.entries(process.env)].filter(isSecret);
}

function keysIn([file, text], variables) {
  const payloads = [...text.matchAll(/\beyJ[\w-]+\.(eyJ[\w-]+)\./g)].map(([, it]) => `${Buffer.from(it, "base64url")}`);
  const found = [
    ...Object.keys(KEYS).filter((what) => KEYS[what].test(text)),
    ...(payloads.some((payload) => payload.includes("service_role")) ? ["a Supabase service key"] : []),
    // Keys of this shape are public at Firebase and Maps.
    ...(/\bAIza[\w-]{35}/.test(text) && /generativelanguage|GoogleGen/.test(text) ? ["a Gemini key"] : []),
    ...variables.filter(([, value]) => text.includes(value)).map(([name]) => `the value of ${name}`),
  ];
  return found.slice(0, 1).map((what) => `${file} holds ${what}, which every visitor can read.`);
}

const answer = { routes: await routes(), gaps };
const variables = secretVariables();
answer.keys = [...new Set((await sentToBrowsers()).flatMap((file) => keysIn(file, variables)))];
// The app's timers and connections would keep the process alive.
process.stdout.write(`\n${mark}${JSON.stringify(answer)}\n`, () => process.exit());
