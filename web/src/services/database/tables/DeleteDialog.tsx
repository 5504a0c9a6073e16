import { count } from "../../../lib/format";
import { Callout } from "../../../ui/Callout";
import { Dialog } from "../../../ui/Dialog";
import { tableName } from "../tableName";
import { type AppTable, deleteRows, type RowId, type Written } from "./requests";
import { WriteForm } from "./WriteForm";

interface Props {
  table: AppTable;
  rows: RowId[];
  /** The tables whose rows go with these. */
  cascadesTo: string[];
  onWritten(written: Written): void;
  onClose(): void;
}

export function DeleteDialog({ table, rows, cascadesTo, onWritten, onClose }: Props) {
  return (
    <Dialog
      title={`Delete ${count(rows.length, "row")}?`}
      description={`This is the app's real data in ${tableName(table)}. A snapshot is taken first, so you can put it back.`}
      onClose={onClose}
    >
      <WriteForm action="Delete" look="danger" write={deleteRows(table, rows)} onWritten={onWritten} onCancel={onClose}>
        {cascadesTo.length > 0 && (
          <Callout tone="warn">{`Any linked rows in ${cascadesTo.join(", ")} are deleted too.`}</Callout>
        )}
      </WriteForm>
    </Dialog>
  );
}
