import { count } from "../../../lib/format";
import { Callout } from "../../../ui/Callout";
import { PutBack } from "../PutBack";
import type { Written } from "./requests";

function describe({ added, updated, deleted, notes }: Written): string {
  const done = Object.entries({ added, updated, deleted }).filter(([, rows]) => rows > 0);
  const sentence = done.map(([verb, rows]) => `${count(rows, "row")} ${verb}`).join(", ") || "No row changed";
  return [`${sentence}.`, ...notes].join(" ");
}

/** Says what the maker's last change did, and offers to put it back. */
export function LastChange({ written, onPutBack }: { written: Written; onPutBack(): void }) {
  const { snapshot, no_snapshot } = written;
  return (
    <>
      <div className="flex shrink-0 flex-wrap items-center gap-x-3 gap-y-1.5 rounded-xl bg-well px-3 py-2">
        <p role="status" className="wrap-anywhere">
          {describe(written)}
        </p>
        {snapshot != null && <PutBack key={snapshot} snapshot={snapshot} change="this change" onDone={onPutBack} />}
      </div>
      {no_snapshot && <Callout tone="warn">{no_snapshot}</Callout>}
    </>
  );
}
