import { queryOptions } from "@tanstack/react-query";
import { api, call } from "../../../api/client";
import { saveFile } from "../../../api/saveFile";
import type { components, operations } from "../../../api/schema.gen";
import type { Sort } from "../../../data/RowsTable";
import { onlyWhenAsked } from "../queries";

type Schemas = components["schemas"];

export type Column = Schemas["TableColumn"];
export type Filter = Schemas["RowFilter"];
export type Row = Schemas["TableRow"];
export type RowId = Schemas["RowId"];
export type Written = Schemas["RowsWritten"];
export type ImportOptions = Omit<operations["import_rows"]["parameters"]["query"], "schema" | "table">;
/** Text or null, by column. */
export type Values = Record<string, string | null>;

export interface AppTable {
  appId: string;
  schema: string;
  name: string;
}

export interface Selection {
  sort?: Sort;
  filters: Filter[];
}

/** A change that is ready to be sent. The server refuses it if no snapshot can be taken, unless that is allowed. */
export type Write = (withoutSnapshot: boolean) => Promise<Written>;

export const PAGE_ROWS = 50;

const paramsOf = <Query extends object>({ appId, schema, name }: AppTable, query: Query) => ({
  path: { id: appId },
  query: { schema, table: name, ...query },
});

const asQuery = ({ sort, filters }: Selection) => ({
  sort: sort?.column,
  descending: sort?.descending,
  filters: JSON.stringify(filters),
});

export const rowsKey = (id: string) => ["/api/v1/apps/{id}/database/rows", { path: { id } }] as const;

export function pageQuery(table: AppTable, selection: Selection, offset: number) {
  const params = paramsOf(table, { ...asQuery(selection), offset, limit: PAGE_ROWS });
  return queryOptions({
    queryKey: ["/api/v1/apps/{id}/database/rows", params],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/database/rows", { params })),
    gcTime: 0,
    ...onlyWhenAsked,
  });
}

/** The row as it is now, with its values whole. */
export function readRow(table: AppTable, { key }: RowId): Promise<Row> {
  return call(api.GET("/api/v1/apps/{id}/database/row", { params: paramsOf(table, { key: JSON.stringify(key) }) }));
}

export function addRow(table: AppTable, values: Values): Write {
  return (without_snapshot) => {
    const params = paramsOf(table, { without_snapshot });
    return call(api.POST("/api/v1/apps/{id}/database/rows", { params, body: { values } }));
  };
}

export function editRow(table: AppTable, row: RowId, values: Values): Write {
  return (without_snapshot) => {
    const params = paramsOf(table, { without_snapshot });
    return call(api.PATCH("/api/v1/apps/{id}/database/row", { params, body: { row, values } }));
  };
}

export function deleteRows(table: AppTable, rows: RowId[]): Write {
  return (without_snapshot) => {
    const params = paramsOf(table, { without_snapshot });
    return call(api.POST("/api/v1/apps/{id}/database/rows/delete", { params, body: { rows } }));
  };
}

export function importRows(table: AppTable, file: File, options: ImportOptions): Write {
  return async (without_snapshot) => {
    // A browser refuses to read a file that was saved again after it was chosen.
    const body = await file.arrayBuffer().catch(() => {
      throw new Error("The file has changed or moved since you chose it. Choose it again.");
    });
    const params = paramsOf(table, { ...options, without_snapshot });
    return call(api.POST("/api/v1/apps/{id}/database/rows/import", { params, body, bodySerializer: () => body }));
  };
}

export function exportRows(table: AppTable, selection: Selection, format: "csv" | "xlsx") {
  const params = paramsOf(table, { ...asQuery(selection), format });
  return saveFile(api.GET("/api/v1/apps/{id}/database/rows/export", { params, parseAs: "blob" }));
}
