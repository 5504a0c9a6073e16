import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "wouter";
import { hasCode } from "../api/client";
import { appsQuery } from "../api/queries";
import type { App } from "../api/types";
import { AppMenu } from "../apps/AppMenu";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Problem } from "../ui/Callout";
import { Spinner, Waiting } from "../ui/Spinner";
import { TimeAgo } from "../ui/TimeAgo";

const PAGE = 30;

export function AppList() {
  const { data: apps, error } = useQuery(appsQuery);
  const [shown, setShown] = useState(PAGE);
  const problem = hasCode(error, "unreachable") ? null : error?.message;
  return (
    <section className="space-y-3">
      <h2 className="text-base font-semibold">Your apps</h2>
      <Problem>{problem}</Problem>
      {!apps && !problem && <Waiting>Loading your apps…</Waiting>}
      {apps?.length === 0 && (
        <p className="rounded-2xl border border-dashed p-8 text-center text-muted">
          Nothing here yet. Describe your first app above: one sentence is enough.
        </p>
      )}
      <ul className="grid grid-cols-1 gap-3 empty:hidden sm:grid-cols-2">
        {apps?.slice(0, shown).map((app) => (
          <AppCard key={app.id} app={app} />
        ))}
      </ul>
      {apps && apps.length > shown && <Button onClick={() => setShown(shown + PAGE)}>Show more apps</Button>}
    </section>
  );
}

function AppCard({ app }: { app: App }) {
  const [initial] = new Intl.Segmenter().segment(app.name);
  return (
    <li className="relative isolate flex items-center gap-3 rounded-2xl border bg-card p-3 transition hover:shadow-card">
      <span
        aria-hidden
        className="grid size-11 shrink-0 place-items-center rounded-xl bg-well text-lg font-semibold uppercase"
      >
        {app.running_turn ? <Spinner className="text-accent" /> : initial?.segment}
      </span>
      <div className="min-w-0 flex-1">
        <Link href={`/apps/${app.id}`} className="block truncate font-semibold after:absolute after:inset-0">
          {app.name}
        </Link>
        <p className="flex items-center gap-2 text-xs text-muted">
          {app.running_turn ? "Being built…" : <TimeAgo time={app.updated_at} />}
          {app.tour && <Badge>Model-written recording</Badge>}
        </p>
      </div>
      <div className="z-10">
        <AppMenu app={app} />
      </div>
    </li>
  );
}
