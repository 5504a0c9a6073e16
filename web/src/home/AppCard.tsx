import clsx from "clsx";
import { Eye, Users } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { ListedApp } from "../api/types";
import { AppMenu } from "../apps/AppMenu";
import { Badge } from "../ui/Badge";
import { Spinner } from "../ui/Spinner";
import { TimeAgo } from "../ui/TimeAgo";

export function AppCard({ app }: { app: ListedApp }) {
  return (
    <li className="relative isolate overflow-hidden rounded-2xl border bg-card outline-offset-1 outline-accent transition hover:shadow-card has-[a:focus-visible]:outline-2">
      <Picture app={app} />
      <div className="flex items-center py-2 pr-1 pl-3">
        <div className="min-w-0 flex-1">
          <Link
            href={`/apps/${app.id}`}
            title={app.name}
            className="line-clamp-2 leading-snug font-semibold outline-none wrap-anywhere after:absolute after:inset-0"
          >
            {app.name}
          </Link>
          <p className="flex items-center gap-1.5 text-xs text-muted">
            {app.running_turn && <Spinner className="size-3 text-accent" />}
            {app.running_turn ? "Being built…" : <TimeAgo time={app.updated_at} />}
          </p>
        </div>
        <div className="z-10">
          <AppMenu app={app} access={app.access} />
        </div>
      </div>
    </li>
  );
}

/** The latest picture that a check took. Without one, the name's first letter shows. */
function Picture({ app }: { app: ListedApp }) {
  const [initial] = new Intl.Segmenter().segment(app.name);
  const [loaded, setLoaded] = useState(false);
  return (
    <div className="dotted relative grid aspect-16/10 place-items-center border-b bg-well">
      <span
        aria-hidden
        className="grid size-11 place-items-center rounded-xl bg-card text-lg font-semibold text-muted uppercase"
      >
        {initial?.segment}
      </span>
      <img
        src={`/api/v1/apps/${app.id}/thumbnail?head=${app.head}`}
        alt=""
        loading="lazy"
        onLoad={() => setLoaded(true)}
        onError={() => setLoaded(false)}
        className={clsx("absolute inset-0 size-full object-cover object-top", !loaded && "opacity-0")}
      />
      {app.access !== "own" && (
        <span className="absolute inset-x-1.5 top-1.5 flex *:max-w-full">
          <Badge accent>
            {app.access === "view" ? <Eye role="img" aria-label="View only" /> : <Users />}
            <span className="truncate">Shared by {app.maker}</span>
          </Badge>
        </span>
      )}
      {app.tour && (
        <span className="absolute bottom-1.5 left-1.5 flex">
          <Badge>Model-written recording</Badge>
        </span>
      )}
    </div>
  );
}
