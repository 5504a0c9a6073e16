import { useQuery } from "@tanstack/react-query";
import { count } from "../lib/format";
import { databaseQuery } from "../services/database/queries";
import { tableName } from "../services/database/tableName";
import { Checkbox } from "../ui/Checkbox";
import { Disclosure } from "../ui/Disclosure";
import { Pending } from "../ui/Pending";
import { useWorkspace } from "../workspace/context";

export interface Seed {
  copy_data: boolean;
  copy_secrets: boolean;
}

/** The app's bookkeeping, and the sign-ins that a publish leaves behind. */
const UNLISTED = ["migrations.applied", "auth_sessions", "auth_verifications"];

/** What a first publish takes from the preview, and what the published app starts without. */
export function StartingData({ seed, onChange }: { seed: Seed; onChange(seed: Seed): void }) {
  return (
    <fieldset className="space-y-2 rounded-xl bg-well p-3 *:first:float-left *:not-first:clear-left">
      <legend className="pb-2 text-muted">The published app keeps its own data. Start it with:</legend>
      <div>
        <Checkbox
          label="A copy of the preview's data"
          checked={seed.copy_data}
          onChange={(copy_data) => onChange({ ...seed, copy_data })}
        />
        <div className="space-y-1 pl-6 text-xs text-muted">
          <p>
            {seed.copy_data
              ? "What you set up comes along, such as prices and settings. So do uploads, contacts, and the accounts and entries that you made to try it. Everyone starts signed out, and what is saved only in your browser stays there."
              : "It starts empty: none of the prices, settings, entries, accounts, uploads or contacts that you added in the preview. You can copy tables later."}
          </p>
          <Disclosure summary="What each table starts with" className="w-fit cursor-pointer font-medium text-ink">
            <Tables areCopied={seed.copy_data} />
          </Disclosure>
        </div>
      </div>
      <div>
        <Checkbox
          label="A copy of the preview's secrets"
          checked={seed.copy_secrets}
          onChange={(copy_secrets) => onChange({ ...seed, copy_secrets })}
        />
        <p className="pl-6 text-xs text-muted">
          {seed.copy_secrets
            ? "It uses the same keys for other services, test keys included."
            : "What needs a key won't work until you add one in the Data tab, under Live data."}
        </p>
      </div>
    </fieldset>
  );
}

function Tables({ areCopied }: { areCopied: boolean }) {
  const { data, error } = useQuery({ ...databaseQuery(useWorkspace().app.id), refetchOnMount: "always" });
  if (data === undefined) return <Pending error={error} />;
  const tables = (data?.tables ?? []).filter((table) => !UNLISTED.includes(tableName(table)));
  if (tables.length === 0) return <p>The app has no tables.</p>;
  return (
    <>
      <ul aria-label="Tables" className="py-1">
        {tables.map((table) => (
          <li key={tableName(table)} className="wrap-anywhere">
            {tableName(table)}: {areCopied && table.rows > 0 ? count(table.rows, "row") : "empty"}
          </li>
        ))}
      </ul>
      {!areCopied && <p>The app may add rows of its own when it first starts.</p>}
    </>
  );
}
