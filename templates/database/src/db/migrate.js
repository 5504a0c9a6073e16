// Applies the files in migrations/ that the database has not had yet, in the order of their names.
// Each is applied whole or not at all.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import pg from "pg";

const folder = path.join(import.meta.dirname, "migrations");
const names = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => name.endsWith(".sql")) : [];
const client = new pg.Client({ connectionString: process.env.DATABASE_URL });

async function apply(name) {
  const sql = fs.readFileSync(path.join(folder, name), "utf8").replace(/^\uFEFF/, "");
  const hash = createHash("sha256").update(sql.replaceAll("\r\n", "\n")).digest("hex");
  const [applied] = (await client.query("select hash from migrations.applied where name = $1", [name])).rows;
  if (applied?.hash === hash) return;
  if (applied) throw new Error("it was changed after it was applied. Put it back, and add a new file.");
  await client.query("begin");
  await client.query(sql);
  await client.query("insert into migrations.applied values ($1, $2)", [name, hash]);
  await client.query("commit");
  console.log(`Applied ${name}`);
}

function fail(what, error) {
  console.error(`${what}: ${[error.message || error.code, error.detail, error.hint].filter(Boolean).join("\n")}`);
  process.exit(1);
}

await client.connect().catch((error) => fail("The database at DATABASE_URL did not answer", error));
// Two servers that start together take turns.
await client.query("select pg_advisory_lock(hashtext('migrations'))");
await client.query(`
  create schema if not exists migrations;
  create table if not exists migrations.applied (name text primary key, hash text not null)`);
for (const name of names.sort()) await apply(name).catch((error) => fail(`${name} failed`, error));
await client.end();
console.log("The database is up to date.");
