import type { Table } from "./queries";

export const tableName = ({ schema, name }: Pick<Table, "schema" | "name">) =>
  schema === "public" ? name : `${schema}.${name}`;
