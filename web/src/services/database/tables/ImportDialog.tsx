import { FileSpreadsheet } from "lucide-react";
import { useRef, useState } from "react";
import { MAX_TABLE_FILE_BYTES } from "../../../api/limits";
import { formatBytes } from "../../../lib/format";
import { Button } from "../../../ui/Button";
import { ErrorCallout } from "../../../ui/Callout";
import { Checkbox } from "../../../ui/Checkbox";
import { Dialog } from "../../../ui/Dialog";
import { Disclosure } from "../../../ui/Disclosure";
import { Field, SelectField } from "../../../ui/Field";
import { tableName } from "../tableName";
import { type AppTable, type ImportOptions, importRows, type Written } from "./requests";
import { WriteForm } from "./WriteForm";

interface Props {
  table: AppTable;
  hasKey: boolean;
  onWritten(written: Written): void;
  onClose(): void;
}

const DATE_ORDERS = ["day_first", "month_first"] as const;
const DECIMAL_MARKS = ["point", "comma"] as const;

export function ImportDialog({ table, hasKey, onWritten, onClose }: Props) {
  const picker = useRef<HTMLInputElement>(null);
  const [file, setFile] = useState<File>();
  const [options, setOptions] = useState<ImportOptions>({});
  const set = (change: ImportOptions) => setOptions({ ...options, ...change });
  const isTooLarge = file !== undefined && file.size > MAX_TABLE_FILE_BYTES;
  return (
    <Dialog
      title={`Import into ${tableName(table)}`}
      description="The file's first row names the columns. If any row does not fit, nothing is imported."
      onClose={onClose}
    >
      <WriteForm
        // The error about one file goes away with that file.
        key={file && `${file.name} ${file.lastModified}`}
        action="Import"
        disabled={!file || isTooLarge}
        write={importRows(table, file ?? new File([], ""), options)}
        onWritten={onWritten}
        onCancel={onClose}
      >
        <section
          aria-label="File"
          className="flex flex-col items-center gap-2 rounded-xl border border-dashed p-5 text-center"
          onDragOver={(event) => event.preventDefault()}
          onDrop={(event) => {
            event.preventDefault();
            setFile(event.dataTransfer.files[0] ?? file);
          }}
        >
          <p className={file ? "font-medium wrap-anywhere" : "text-muted"}>
            {file ? `${file.name} (${formatBytes(file.size)})` : "Drop a CSV or Excel file here."}
          </p>
          <Button icon={FileSpreadsheet} onClick={() => picker.current?.click()}>
            Choose a file
          </Button>
          <input
            ref={picker}
            type="file"
            accept=".csv,.tsv,.txt,.xlsx,.xlsm,.xlsb,.xls,.ods"
            hidden
            onChange={({ target }) => {
              setFile(target.files?.[0] ?? file);
              target.value = "";
            }}
          />
        </section>
        {isTooLarge && (
          <ErrorCallout>{`A file can be at most ${formatBytes(MAX_TABLE_FILE_BYTES)}. Split it, and import each part.`}</ErrorCallout>
        )}
        {hasKey && (
          <Checkbox
            label="Update rows that the table already has"
            checked={Boolean(options.update)}
            onChange={(update) => set({ update })}
          />
        )}
        <Checkbox
          label="Leave out columns that the table lacks"
          checked={Boolean(options.skip_unknown)}
          onChange={(skip_unknown) => set({ skip_unknown })}
        />
        <Disclosure summary="Options" className="cursor-pointer font-medium">
          <div className="space-y-3 pt-3">
            <SelectField
              label="Order of dates"
              value={options.dates ?? ""}
              onValue={(chosen) => set({ dates: DATE_ORDERS.find((order) => order === chosen) })}
            >
              <option value="">As the file shows</option>
              <option value="day_first">Day first: 31/01/2025</option>
              <option value="month_first">Month first: 01/31/2025</option>
            </SelectField>
            <SelectField
              label="Decimal mark"
              value={options.decimal ?? ""}
              onValue={(chosen) => set({ decimal: DECIMAL_MARKS.find((mark) => mark === chosen) })}
            >
              <option value="">As the file shows</option>
              <option value="point">Point: 1,234.5</option>
              <option value="comma">Comma: 1.234,5</option>
            </SelectField>
            <Field
              label="Sheet"
              placeholder="The one that fits the table"
              value={options.sheet ?? ""}
              onValue={(sheet) => set({ sheet: sheet || undefined })}
            />
          </div>
        </Disclosure>
      </WriteForm>
    </Dialog>
  );
}
