import { useMutation } from "@tanstack/react-query";
import { Download, FileSpreadsheet, FileText } from "lucide-react";
import { Button } from "../../../ui/Button";
import { Menu, MenuItem } from "../../../ui/Menu";
import { type AppTable, exportRows, type Selection } from "./requests";

/** Exports every row that passes the filters, in the order shown. */
export function ExportMenu({ table, selection }: { table: AppTable; selection: Selection }) {
  const download = useMutation({ mutationFn: (format: "csv" | "xlsx") => exportRows(table, selection, format) });
  const trigger = (
    <Button small icon={Download} busy={download.isPending}>
      Export
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuItem icon={FileSpreadsheet} hint="Best for a spreadsheet" onSelect={() => download.mutate("xlsx")}>
        Excel
      </MenuItem>
      <MenuItem
        icon={FileText}
        hint="Text such as 007 gets an apostrophe in front"
        onSelect={() => download.mutate("csv")}
      >
        CSV
      </MenuItem>
    </Menu>
  );
}
