import { useIsFetching } from "@tanstack/react-query";
import { RotateCw, Table2 } from "lucide-react";
import { useState } from "react";
import { refreshDatabase } from "../../api/refresh";
import { TableChooser } from "../../data/TableChooser";
import { IconButton } from "../../ui/Button";
import { Empty } from "../../ui/Empty";
import { useWorkspace } from "../../workspace/context";
import { Hosting } from "./Hosting";
import { NeedsDatabase } from "./NeedsDatabase";
import type { Database, Table } from "./queries";
import { databaseQuery } from "./queries";
import { tableName } from "./tableName";
import { rowsKey } from "./tables/requests";
import { TableEditor } from "./tables/TableEditor";

const keyOf = ({ schema, name }: Table) => JSON.stringify([schema, name]);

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
  const table = tables.find((table) => keyOf(table) === chosen) ?? tables[0];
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
          choices={tables.map((table) => ({ value: keyOf(table), name: tableName(table), rows: table.rows }))}
          value={keyOf(table)}
          onChoose={choose}
        />
        <IconButton
          icon={RotateCw}
          label="Read the tables again"
          className={isFetching ? "*:animate-spin" : undefined}
          onClick={() => refreshDatabase(id)}
        />
      </div>
      <TableEditor key={id + keyOf(table)} table={{ appId: id, schema: table.schema, name: table.name }} />
    </>
  );
}
