import { useQuery } from "@tanstack/react-query";
import { Globe } from "lucide-react";
import { useState } from "react";
import { routeQuery } from "../../api/routeQuery";
import type { components } from "../../api/schema.gen";
import { RowsTable } from "../../data/RowsTable";
import { count } from "../../lib/format";
import { Badge } from "../../ui/Badge";
import { Callout, ErrorCallout } from "../../ui/Callout";
import { Empty } from "../../ui/Empty";
import { Loading } from "../../ui/Spinner";
import { TimeAgo } from "../../ui/TimeAgo";
import { useWorkspace } from "../../workspace/context";

type Device = components["schemas"]["Device"];
type StoredTable = components["schemas"]["StoredTable"];

const areas: Record<StoredTable["area"], string> = {
  local: "localStorage",
  session: "sessionStorage",
  indexed_db: "IndexedDB",
};

/** What the app has stored in each browser that has opened its preview. */
export function BrowserPanel() {
  const { id } = useWorkspace().app;
  const [chosen, choose] = useState<string>();
  const { data: devices, error } = useQuery({
    ...routeQuery("/api/v1/apps/{id}/data/devices", { path: { id } }),
    select: ({ devices }) => devices,
  });
  if (!devices) return <Pending error={error} />;

  const device = devices.find(({ id }) => id === chosen) ?? devices.find(({ id }) => id !== "agent") ?? devices[0];
  // The list is in order of use, and the view must not jump when another device saves.
  if (device && !chosen) choose(device.id);
  if (!device) {
    return (
      <Empty icon={Globe} title="Nothing saved in a browser yet">
        What the app remembers in the preview shows up here, and goes along when you undo.
      </Empty>
    );
  }
  return (
    <div className="space-y-4">
      <fieldset className="flex flex-wrap gap-2">
        <legend className="sr-only">Device</legend>
        {devices.map(({ id, label, changed_at }) => (
          <label
            key={id}
            className="cursor-pointer rounded-xl border px-3 py-2 transition hover:bg-well has-checked:border-accent has-checked:bg-accent-soft has-focus-visible:outline-2 has-focus-visible:outline-offset-2 has-focus-visible:outline-accent"
          >
            <input
              type="radio"
              name="device"
              className="sr-only"
              checked={id === device.id}
              onChange={() => choose(id)}
            />
            <span className="block font-medium first-letter:uppercase">{label}</span>
            <span className="text-xs text-muted">
              Changed <TimeAgo time={changed_at} />
            </span>
          </label>
        ))}
      </fieldset>
      {device.problem && (
        <Callout tone="warn">
          This browser's data is not being saved: {device.problem}. Until it can be, undo leaves it as it is. Below is
          the last that was saved.
        </Callout>
      )}
      {device.awaits_restore && (
        <Callout tone="info">This data is replaced when that browser next opens the app.</Callout>
      )}
      <Stored key={device.id} device={device} />
    </div>
  );
}

function Stored({ device }: { device: Device }) {
  const { id } = useWorkspace().app;
  const { data, error } = useQuery({
    ...routeQuery("/api/v1/apps/{id}/data/devices/{device}", { path: { id, device: device.id } }),

    gcTime: 0,
  });
  if (!data) return <Pending error={error} />;
  if (data.tables.length === 0) return <p className="text-muted">The app has nothing saved in this browser now.</p>;
  return data.tables.map((table) => (
    <div key={`${table.area} ${table.name}`} className="flex max-h-96 flex-col gap-1.5">
      <h2 className="flex flex-wrap items-center gap-x-2">
        <span className="font-semibold wrap-anywhere">{table.name}</span>
        <Badge>{areas[table.area]}</Badge>
        <span className="text-xs text-muted">
          {table.rows.length < table.count && `The first ${table.rows.length} of `}
          {table.count !== 1 && count(table.count, "row")}
        </span>
      </h2>
      {table.count > 0 && <RowsTable label={`${table.name} in ${areas[table.area]}`} rows={table} />}
    </div>
  ));
}

function Pending({ error }: { error: Error | null }) {
  return error ? (
    <ErrorCallout>{error.message}</ErrorCallout>
  ) : (
    <Loading className="justify-center py-12">Loading…</Loading>
  );
}
