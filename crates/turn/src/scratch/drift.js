// Compares the Drizzle schema and the migrations with a database. It runs as one module with routes.js.
import { createHash } from "node:crypto";
import fs from "node:fs";

const SCHEMA = "src/db/schema.ts";
const MIGRATIONS = "src/db/migrations";
const MIGRATE = `Add a file to ${MIGRATIONS}/ that keeps the rows, and run \`npm run db:migrate\`.`;
const SERIALS = { smallserial: "smallint", serial: "integer", bigserial: "bigint" };

const quote = (name) => `"${name.replaceAll('"', '""')}"`;
const snakeCase = (name) => name.replace(/([a-z0-9])([A-Z])/g, "$1_$2").toLowerCase();

/** What is wrong between `tables`, as Drizzle describes them, and the database. */
export async function tableDrift(client, tables) {
  const { rows: columns } = await client.query(`
    select n.nspname as schema, c.relname as table, a.attname as name, format_type(a.atttypid, null) as type,
           a.attnotnull and not a.atthasdef and a.attidentity = '' as required
    from pg_class c join pg_namespace n on n.oid = c.relnamespace join pg_attribute a on a.attrelid = c.oid
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and a.attnum > 0 and not a.attisdropped
      and n.nspname not in ('pg_catalog', 'information_schema') order by a.attnum`);
  const findings = [];
  for (const { schema = "public", name, columns: wanted } of tables) {
    const add = (what, summary, detail) =>
      findings.push({ key: `${schema}.${name} ${what}`, summary, file: SCHEMA, detail });
    const stored = columns.filter((column) => column.schema === schema && column.table === name);
    if (stored.length === 0) {
      const others = [...new Set(columns.filter((column) => column.schema === schema).map(({ table }) => table))];
      add(
        "missing",
        `The app uses a table \`${name}\` that the database lacks.`,
        `The database has: ${others.join(", ") || "no tables"}. ${MIGRATE}`,
      );
    } else {
      await columnDrift(client, { schema, name, wanted, stored }, add);
    }
  }
  return findings;
}

async function columnDrift(client, { schema, name, wanted, stored }, add) {
  // Such as "12 rows in `todos` have".
  const rowsHave = async (where = "true") => {
    const { rows } = await client.query(`select count(*) from ${quote(schema)}.${quote(name)} where ${where}`);
    const count = Number(rows[0].count);
    if (count === 0) return undefined;
    return count === 1 ? `1 row in \`${name}\` has` : `${count.toLocaleString("en")} rows in \`${name}\` have`;
  };
  const tableHas = async () => (await rowsHave()) ?? `The table \`${name}\` has`;
  // With Drizzle's `casing` option, a column that is not named is stored in snake case.
  const find = (column) =>
    stored.find(({ name }) => name === column.name || (column.keyAsName && name === snakeCase(column.name)));
  const unread = stored.filter((column) => !wanted.some((other) => find(other) === column));
  const missing = wanted.filter((column) => !find(column));

  for (const { name: column } of missing) {
    if (missing.length === 1 && unread.length === 1) {
      const rename = `alter table ${quote(name)} rename column ${quote(unread[0].name)} to ${quote(column)};`;
      add(
        column,
        `${await tableHas()} \`${unread[0].name}\`, but the app now reads \`${column}\`.`,
        `${MIGRATE} If it was renamed: ${rename}`,
      );
    } else {
      add(
        column,
        `${await tableHas()} no \`${column}\`, but the app now reads it.`,
        `Its columns are: ${stored.map(({ name }) => name).join(", ")}. ${MIGRATE}`,
      );
    }
  }
  for (const { name: column } of missing.length === 0 ? unread.filter(({ required }) => required) : []) {
    add(
      column,
      `No row can be added to \`${name}\`: it requires \`${column}\`, which the app no longer fills in.`,
      MIGRATE,
    );
  }
  for (const column of wanted.filter(find)) {
    const { name: its, type } = find(column);
    const expected = await typeName(client, column);
    if (expected && expected !== type) {
      add(
        `${its} type`,
        `${await tableHas()} \`${its}\` as ${type}, but the app now expects ${expected}.`,
        `${MIGRATE} Use \`alter column … type … using …\`.`,
      );
    }
    const blank = column.notNull && !find(column).required && (await rowsHave(`${quote(its)} is null`));
    if (blank)
      add(
        `${its} null`,
        `${blank} no value for \`${its}\`, but the app now counts on one.`,
        `${MIGRATE} Fill them in first.`,
      );
  }
}

/** The column's type, as PostgreSQL names it. */
async function typeName(client, column) {
  const type = column.getSQLType();
  const [, element, brackets] = /^(.*?)((?:\[\d*\])*)$/s.exec(type);
  const own = (column.baseColumn ?? column).enum;
  const spelled = own ? `${quote(own.schema ?? "public")}.${quote(own.enumName)}` : (SERIALS[element] ?? element);
  const named = client.query("select format_type(to_regtype($1), null) as type", [spelled + brackets]);
  // A custom type may be spelled in a way that PostgreSQL cannot look up.
  return named.then(
    ({ rows }) => rows[0].type ?? type,
    () => undefined,
  );
}

/** Reads the record that src/db/migrate.js keeps. */
export async function migrationDrift(client) {
  const names = fs.existsSync(MIGRATIONS) ? fs.readdirSync(MIGRATIONS).filter((name) => name.endsWith(".sql")) : [];
  const { rows } = await client.query("select to_regclass('migrations.applied') is not null as kept");
  const applied = rows[0].kept ? (await client.query("select name, hash from migrations.applied")).rows : [];
  return names.sort().flatMap((name) => {
    const file = `${MIGRATIONS}/${name}`;
    const sql = fs
      .readFileSync(file, "utf8")
      .replace(/^\uFEFF/, "")
      .replaceAll("\r\n", "\n");
    const hash = applied.find((migration) => migration.name === name)?.hash;
    if (hash === createHash("sha256").update(sql).digest("hex")) return [];
    const [key, summary, detail] = hash
      ? [
          "changed",
          `The change ${name} was edited after the database had it.`,
          "Put the file back as it was, and add a new one.",
        ]
      : ["unapplied", `The database has not had the change ${name} yet.`, "Run `npm run db:migrate`."];
    return [{ key: `${name} ${key}`, summary, file, detail }];
  });
}
