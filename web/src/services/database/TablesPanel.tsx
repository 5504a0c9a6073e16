import { keepPreviousData, useIsFetching, useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, RotateCw, Table2 } from "lucide-react";
import { use, useState } from "react";
import { refreshDatabase } from "../../api/refresh";
import { RowsTable } from "../../data/RowsTable";
import { TableChooser } from "../../data/TableChooser";
import { count } from "../../lib/format";
import { IconButton } from "../../ui/Button";
import { ErrorCallout } from "../../ui/Callout";
import { Empty } from "../../ui/Empty";
import { Loading } from "../../ui/Spinner";
import { useWorkspace } from "../../workspace/context";
import { PanelShownContext } from "../../workspace/panel";
import { Hosting } from "./Hosting";
import { NeedsDatabase } from "./NeedsDatabase";
import type { Database, Table } from "./queries";
import { databaseQuery, onlyWhenAsked, runSql } from "./queries";
import { pageSql, primaryKeySql, quoted, tableName } from "./sql";

const PAGE = 50;

const rowsKey = (id: string) => ["/api/v1/apps/{id}/database/query", { path: { id } }] as const;

export function TablesPanel() {
  return (
    <NeedsDatabase>
      {(database) => (
        <div className="flex h-full flex-col gap-3">
          <Tables database={database} />
          <Hosting hosted={database.hosted} />
        </div>
      )}
    </NeedsDatabase>
  );
}

function Tables({ database }: { database: Database }) {
  const { id } = useWorkspace().app;
  const [chosen, choose] = useState<string>();
  const isFetching =
    useIsFetching({ queryKey: databaseQuery(id).queryKey }) + useIsFetching({ queryKey: rowsKey(id) }) > 0;
  // The table of applied migrations is the app's bookkeeping, not the maker's data.
  const tables = database.tables.filter((table) => tableName(table) !== "migrations.applied");
  const table = tables.find((table) => quoted(table) === chosen) ?? tables[0];
  if (!table) {
    return (
      <Empty icon={Table2} title="The database has no tables yet">
        Say in the chat what the app should remember, such as “keep the list in the database”.
      </Empty>
    );
  }
  return (
    <>
      <div className="flex items-start gap-2">
        <TableChooser
          choices={tables.map((table) => ({ value: quoted(table), name: tableName(table), rows: table.rows }))}
          value={quoted(table)}
          onChoose={choose}
        />
        <IconButton
          icon={RotateCw}
          label="Read the tables again"
          className={isFetching ? "*:animate-spin" : undefined}
          onClick={() => refreshDatabase(id)}
        />
      </div>
      <TableRows key={quoted(table)} table={table} />
    </>
  );
}

async function readPage(id: string, table: Table, offset: number) {
  const key = (await runSql(id, primaryKeySql(table))).rows.map(([column]) => String(column));
  return { offset, ...(await runSql(id, pageSql(table, key, offset, PAGE))) };
}

function TableRows({ table }: { table: Table }) {
  const { id } = useWorkspace().app;
  // The offset of each page up to this one. Offsets can't be computed, since a page of very large rows is shorter.
  const [visited, setStarts] = useState<number[]>([]);
  const starts = visited.filter((start) => start < table.rows);
  const offset = starts.at(-1) ?? 0;
  const page = useQuery({
    queryKey: [...rowsKey(id), { table: quoted(table), offset }],
    queryFn: () => readPage(id, table, offset),
    enabled: use(PanelShownContext),
    placeholderData: keepPreviousData,
    gcTime: 0,
    ...onlyWhenAsked,
  });
  if (page.error) return <ErrorCallout>{page.error.message}</ErrorCallout>;
  if (!page.data) return <Loading className="justify-center py-12">Reading the rows…</Loading>;

  const { columns, rows, offset: before } = page.data;
  const end = before + Math.max(rows.length, 1);
  const types = columns.map((name) => table.columns.find((column) => column.name === name)?.type ?? "");
  const range = `${(before + 1).toLocaleString("en")} to ${end.toLocaleString("en")} of `;
  return (
    <>
      <RowsTable label={`Rows of ${tableName(table)}`} rows={page.data} types={types} offset={before} />
      <div className="flex items-center gap-1">
        <p role="status" className="flex-1 text-muted tabular-nums">
          {rows.length < table.rows && range}
          {table.rows === 0 ? "No rows yet" : count(table.rows, "row")}
        </p>
        {rows.length < table.rows && (
          <>
            <IconButton
              icon={ChevronLeft}
              label="Earlier rows"
              disabled={offset === 0}
              onClick={() => setStarts(starts.slice(0, -1))}
            />
            <IconButton
              icon={ChevronRight}
              label="Later rows"
              disabled={end >= table.rows}
              onClick={() => end > offset && setStarts([...starts, end])}
            />
          </>
        )}
      </div>
    </>
  );
}
