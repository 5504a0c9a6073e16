import { useQuery } from "@tanstack/react-query";
import { Search, Trash2 } from "lucide-react";
import { lazy, useState } from "react";
import { hasCode } from "../api/client";
import { appsQuery, binQuery } from "../api/queries";
import { matches } from "../lib/search";
import { Button } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { LazyOverlay } from "../ui/Lazy";
import { Loading } from "../ui/Spinner";
import { AppCard } from "./AppCard";

const BinDialog = lazy(() => import("../apps/BinDialog"));

const PAGE = 30;

export function AppList() {
  const { data: apps, error } = useQuery(appsQuery);
  const [shown, setShown] = useState(PAGE);
  const [search, setSearch] = useState("");
  const found = apps?.filter(({ name }) => matches(name, search)) ?? [];
  const problem = hasCode(error, "unreachable") ? null : error?.message;
  return (
    <section className="space-y-3">
      <div className="flex items-center gap-2">
        <h2 className="mr-auto shrink-0 text-base font-semibold">Your apps</h2>
        {apps && apps.length > 0 && (
          <div className="relative w-52 min-w-0">
            <Search className="pointer-events-none absolute top-2.5 left-2.5 text-muted" />
            <input
              type="search"
              aria-label="Search apps"
              placeholder="Search"
              value={search}
              onChange={({ target }) => setSearch(target.value)}
              className="field h-9 pl-8"
            />
          </div>
        )}
        <BinButton />
      </div>
      <ErrorCallout>{problem}</ErrorCallout>
      {!apps && !problem && <Loading>Loading your apps…</Loading>}
      {apps && found.length === 0 && (
        <p role="status" className="rounded-2xl border border-dashed p-8 text-center text-muted wrap-anywhere">
          {apps.length > 0
            ? `No app's name has “${search.trim()}” in it.`
            : "Nothing here yet. Describe your first app above: one sentence is enough."}
        </p>
      )}
      <ul aria-label="Your apps" className="grid grid-cols-2 gap-3 empty:hidden sm:grid-cols-3">
        {found.slice(0, shown).map((app) => (
          <AppCard key={app.id} app={app} />
        ))}
      </ul>
      {found.length > shown && <Button onClick={() => setShown(shown + PAGE)}>Show more apps</Button>}
    </section>
  );
}

function BinButton() {
  const binned = useQuery(binQuery).data?.length;
  const [open, setOpen] = useState(false);
  if (!binned && !open) return null;
  return (
    <>
      <Button look="ghost" icon={Trash2} onClick={() => setOpen(true)}>
        Bin ({binned})
      </Button>
      <LazyOverlay>{open && <BinDialog onClose={() => setOpen(false)} />}</LazyOverlay>
    </>
  );
}
