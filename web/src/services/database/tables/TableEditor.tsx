import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { ListFilter, Plus, Trash2, Upload } from "lucide-react";
import { use, useState } from "react";
import { queryClient } from "../../../api/queryClient";
import { RowsTable, type Sort } from "../../../data/RowsTable";
import { Button } from "../../../ui/Button";
import { ErrorCallout } from "../../../ui/Callout";
import { Loading } from "../../../ui/Spinner";
import { PanelShownContext } from "../../../workspace/panel";
import { tableName } from "../tableName";
import { DeleteDialog } from "./DeleteDialog";
import { ExportMenu } from "./ExportMenu";
import { describeFilter, FilterDialog, FilterList } from "./Filters";
import { ImportDialog } from "./ImportDialog";
import { LastChange } from "./LastChange";
import { Pager } from "./Pager";
import { RowDialog } from "./RowDialog";
import type { AppTable, Column, Filter, Row, RowId, Selection, Written } from "./requests";
import { pageQuery, readRow } from "./requests";

/** A row's form keeps the columns that it was opened with, since a turn may change the table meanwhile. */
type OpenDialog =
  | { kind: "row"; columns: Column[]; row?: Row; focus?: number }
  | { kind: "delete"; rows: RowId[] }
  | { kind: "filter" | "import" };

interface View extends Selection {
  offset: number;
}

const ALL_ROWS: View = { filters: [], offset: 0 };

/** A row that has changed is no longer the one that was selected. */
const selectionKey = ({ id }: Row) => JSON.stringify(id);

/** A click on a column sorts up, then down, and then not at all. */
function nextSort(sort: Sort | undefined, column: string): Sort | undefined {
  if (sort?.column !== column) return { column, descending: false };
  return sort.descending ? undefined : { column, descending: true };
}

/** One table's rows, with all that the maker can do to them. */
export function TableEditor({ table }: { table: AppTable }) {
  const [view, setView] = useState(ALL_ROWS);
  const [ticked, setTicked] = useState<string[]>([]);
  const [dialog, setDialog] = useState<OpenDialog>();
  const [written, setWritten] = useState<Written>();
  const { data: page, error } = useQuery({
    ...pageQuery(table, view, view.offset),
    enabled: use(PanelShownContext),
    placeholderData: keepPreviousData,
  });
  const readWhole = useMutation({ mutationFn: (row: Row) => readRow(table, row.id) });

  function show(next: View) {
    setView(next);
    setTicked([]);
  }
  async function addFilter(filter: Filter) {
    const others = view.filters.filter((other) => describeFilter(other) !== describeFilter(filter));
    const next = { ...view, filters: [...others, filter], offset: 0 };
    // The rows are read first, so that a value which does not fit its column can be corrected.
    await queryClient.fetchQuery(pageQuery(table, next, 0));
    show(next);
  }
  const close = () => setDialog(undefined);
  function onWritten(result: Written) {
    setWritten(result);
    setTicked([]);
    close();
  }

  if (error && !dialog) {
    return (
      <div className="space-y-3">
        <ErrorCallout>{error.message}</ErrorCallout>
        {view !== ALL_ROWS && <Button onClick={() => show(ALL_ROWS)}>Show all rows</Button>}
      </div>
    );
  }
  if (!page) return <Loading className="justify-center py-12">Reading the rows…</Loading>;

  const { columns, rows } = page;
  const selected = rows.filter((row) => ticked.includes(selectionKey(row)));
  function select(indexes: number[], isSelected: boolean) {
    const keys = rows.filter((_, index) => indexes.includes(index)).map(selectionKey);
    setTicked(isSelected ? [...ticked, ...keys] : ticked.filter((key) => !keys.includes(key)));
  }
  function open(index: number, focus?: number) {
    const row = rows[index];
    const edit = (whole: Row) => setDialog({ kind: "row", columns, row: whole, focus });
    if (row?.is_cut) readWhole.mutate(row, { onSuccess: edit });
    else if (row) edit(row);
  }
  return (
    <>
      <div className="flex shrink-0 flex-wrap gap-1.5">
        {selected.length > 0 ? (
          <Button
            small
            look="danger"
            icon={Trash2}
            onClick={() => setDialog({ kind: "delete", rows: selected.map(({ id }) => id) })}
          >
            Delete
          </Button>
        ) : (
          <Button small look="primary" icon={Plus} onClick={() => setDialog({ kind: "row", columns })}>
            Add row
          </Button>
        )}
        <Button small icon={ListFilter} className="mr-auto" onClick={() => setDialog({ kind: "filter" })}>
          Filter
        </Button>
        <Button small icon={Upload} onClick={() => setDialog({ kind: "import" })}>
          Import
        </Button>
        <ExportMenu table={table} selection={view} />
      </div>
      <FilterList
        filters={view.filters}
        onRemove={(filter) => show({ ...view, filters: view.filters.filter((other) => other !== filter), offset: 0 })}
      />
      <RowsTable
        label={`Rows of ${tableName(table)}`}
        rows={{ columns: columns.map(({ name }) => name), rows: rows.map(({ values }) => values) }}
        types={columns.map(({ type }) => type.replace(" without time zone", ""))}
        offset={page.offset}
        controls={{
          sort: view.sort,
          onSort: (column) => show({ ...view, sort: nextSort(view.sort, column), offset: 0 }),
          selected: new Set(selected.map((row) => rows.indexOf(row))),
          onSelect: select,
          onOpen: open,
        }}
      />
      <Pager
        offset={page.offset}
        total={page.total}
        isFiltered={page.filters.length > 0}
        onOffset={(offset) => show({ ...view, offset })}
      />
      {readWhole.isPending && <Loading>Reading the whole row…</Loading>}
      {written && <LastChange written={written} onPutBack={() => setWritten(undefined)} />}

      {dialog?.kind === "row" && (
        <RowDialog
          table={table}
          columns={dialog.columns}
          row={dialog.row}
          focus={dialog.focus}
          onDelete={({ id }) => setDialog({ kind: "delete", rows: [id] })}
          onWritten={onWritten}
          onClose={close}
        />
      )}
      {dialog?.kind === "delete" && (
        <DeleteDialog
          table={table}
          rows={dialog.rows}
          cascadesTo={page.cascades_to}
          onWritten={onWritten}
          onClose={close}
        />
      )}
      {dialog?.kind === "filter" && <FilterDialog columns={columns} onAdd={addFilter} onClose={close} />}
      {dialog?.kind === "import" && (
        <ImportDialog
          table={table}
          hasKey={columns.some(({ is_key }) => is_key)}
          onWritten={onWritten}
          onClose={close}
        />
      )}
    </>
  );
}
