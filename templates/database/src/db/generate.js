// Writes the migration for what schema.ts has and the database lacks: `npm run db:generate -- NAME`.
// It only ever adds. To rename, retype or drop is to decide about people's rows, and so takes a file written by hand.
import fs from "node:fs";
import path from "node:path";
import { generateDrizzleJson, generateMigration } from "drizzle-kit/api";
import pg from "pg";
import { runnerImport } from "vite";

const folder = path.join(import.meta.dirname, "migrations");
const client = new pg.Client({ connectionString: process.env.DATABASE_URL });
const select = async (sql) => (await client.query(sql)).rows;

function fail(message) {
  console.error(message);
  process.exit(1);
}

function refuseRename(old, fresh) {
  fail(
    `The database has ${old}, and schema.ts has ${fresh} instead. Rename or drop it with \`alter table\` in a new file ` +
      "in src/db/migrations, run `npm run db:migrate`, and then run this again.",
  );
}

await client.connect().catch((error) => fail(`The database at DATABASE_URL did not answer: ${error.message}`));
const files = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => name.endsWith(".sql")) : [];
const applied = await select("select name from migrations.applied").catch(() => []);
const waiting = files.filter((file) => !applied.some(({ name }) => name === file));
// A service's own tables come in a file numbered 0000, which nobody has to look over first.
const unseen = waiting.find((file) => !file.startsWith("0000_"));
if (unseen) fail(`${unseen} has not been applied. Run \`npm run db:migrate\` first.`);
if (waiting.length > 0) await import("./migrate.js");

const tables = await select(`
  select nspname || '.' || relname as key,
    array(select attname::text from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped) as columns,
    array(select relname::text from pg_index join pg_class on oid = indexrelid where indrelid = c.oid
          union select conname::text from pg_constraint where conrelid = c.oid) as names,
    array(select contype::text || array(select attname from pg_attribute where attrelid = c.oid and attnum = any(conkey)
          order by attname::text collate "C")::text from pg_constraint where conrelid = c.oid) as keys
  from pg_class c join pg_namespace n on n.oid = relnamespace
  where relkind in ('r', 'p', 'v', 'm') and nspname not in ('pg_catalog', 'information_schema', 'migrations')`);
const enums = await select(`
  select nspname || '.' || typname as key, array_agg(enumlabel::text) as labels
  from pg_enum join pg_type t on t.oid = enumtypid join pg_namespace n on n.oid = typnamespace group by 1`);
const schemas = await select("select nspname from pg_namespace");
const sequences = await select("select schemaname || '.' || sequencename as key from pg_sequences");
await client.end();

const { module } = await runnerImport(path.join(import.meta.dirname, "schema.ts"), { logLevel: "silent" });
const wanted = generateDrizzleJson(module);

// What is there already, in Drizzle's own description. Since it is a part of `wanted`, their difference drops nothing.
const present = structuredClone(wanted);
const keep = (things, isThere) => {
  for (const [key, thing] of Object.entries(things)) if (!isThere(key, thing)) delete things[key];
};
const among = (rows) => (key) => rows.find((row) => row.key === key);

keep(present.schemas, (name) => schemas.some(({ nspname }) => nspname === name));
keep(present.sequences, among(sequences));
keep(present.views, among(tables));
keep(present.enums, among(enums));
for (const [key, type] of Object.entries(present.enums)) {
  type.values = type.values.filter((value) => among(enums)(key).labels.includes(value));
}
for (const [key, table] of Object.entries(present.tables)) {
  const [stored, columns] = [among(tables)(key), Object.keys(table.columns)];
  if (!stored) {
    const twin = tables.find((it) => !wanted.tables[it.key] && `${it.columns.toSorted()}` === `${columns.toSorted()}`);
    if (twin) refuseRename(twin.key, key);
    delete present.tables[key];
    continue;
  }
  const gone = stored.columns.filter((name) => !columns.includes(name));
  const fresh = columns.filter((name) => !stored.columns.includes(name));
  if (gone.length > 0 && fresh.length > 0) refuseRename(`${table.name}.${gone[0]}`, fresh[0]);
  // PostgreSQL cuts long names short, and a key that was written by hand has a name of its own.
  const hasName = (name) => stored.names.includes(name.slice(0, 63));
  const hasKey = (kind) => (name, it) =>
    hasName(name) || stored.keys.includes(`${kind}{${(it.columnsFrom ?? it.columns).toSorted()}}`);
  keep(table.columns, (name) => !fresh.includes(name));
  keep(table.indexes, hasName);
  keep(table.checkConstraints, hasName);
  keep(table.foreignKeys, hasKey("f"));
  keep(table.uniqueConstraints, hasKey("u"));
  keep(table.compositePrimaryKeys, hasKey("p"));
}

const statements = await generateMigration(present, wanted);
if (statements.length === 0) {
  console.log("The database has every table and column of schema.ts. Any other change takes a file written by hand.");
} else {
  const number = String(Math.max(0, ...files.map((name) => Number.parseInt(name, 10) || 0)) + 1).padStart(4, "0");
  const name = `${number}_${(process.argv[2] ?? "tables").replace(/\W+/g, "_")}.sql`;
  const sql = `${statements.map((statement) => statement.trim()).join("\n")}\n`;
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, name), sql);
  console.log(`Wrote src/db/migrations/${name}:\n${sql}`);
}
