import type { Table } from "./queries";

type Named = Pick<Table, "schema" | "name">;

const identifier = (name: string) => `"${name.replaceAll('"', '""')}"`;
/** A string literal that means the same whatever `standard_conforming_strings` is set to. */
const literal = (text: string) => `E'${text.replace(/['\\]/g, "$&$&")}'`;

export const quoted = ({ schema, name }: Named) => `${identifier(schema)}.${identifier(name)}`;

export const tableName = ({ schema, name }: Named) => (schema === "public" ? name : `${schema}.${name}`);

export function primaryKeySql(table: Named): string {
  return `select attname from pg_index join pg_attribute on attrelid = indrelid and attnum = any(indkey)
    where indisprimary and indrelid = ${literal(quoted(table))}::regclass
    order by array_position(indkey::int2[], attnum)`;
}

/** The query for one page of rows. Without a primary key, they come in the order in which they are stored. */
export function pageSql(table: Named, key: string[], offset: number, limit: number): string {
  const order = key.length > 0 ? ` order by ${key.map(identifier).join(", ")}` : "";
  return `select * from ${quoted(table)}${order} limit ${limit} offset ${offset}`;
}
