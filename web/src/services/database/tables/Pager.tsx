import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight } from "lucide-react";
import { count } from "../../../lib/format";
import { IconButton } from "../../../ui/Button";
import { PAGE_ROWS } from "./requests";

interface Props {
  offset: number;
  total: number;
  isFiltered: boolean;
  onOffset(offset: number): void;
}

export function Pager({ offset, total, isFiltered, onOffset }: Props) {
  const end = Math.min(offset + PAGE_ROWS, total);
  const hasPages = total > PAGE_ROWS;
  const range = hasPages ? `${(offset + 1).toLocaleString("en")} to ${end.toLocaleString("en")} of ` : "";
  const none = isFiltered ? "No row passes the filters" : "No rows yet";
  const last = Math.floor((total - 1) / PAGE_ROWS) * PAGE_ROWS;
  return (
    <div className="flex shrink-0 items-center gap-1">
      <p role="status" className="flex-1 text-muted tabular-nums">
        {total === 0 ? none : range + count(total, isFiltered ? "matching row" : "row")}
      </p>
      {hasPages && (
        <>
          <IconButton icon={ChevronsLeft} label="First rows" disabled={offset === 0} onClick={() => onOffset(0)} />
          <IconButton
            icon={ChevronLeft}
            label="Earlier rows"
            disabled={offset === 0}
            onClick={() => onOffset(offset - PAGE_ROWS)}
          />
          <IconButton icon={ChevronRight} label="Later rows" disabled={end === total} onClick={() => onOffset(end)} />
          <IconButton icon={ChevronsRight} label="Last rows" disabled={end === total} onClick={() => onOffset(last)} />
        </>
      )}
    </div>
  );
}
