import { Download } from "lucide-react";
import { useId } from "react";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { TimeAgo } from "../ui/TimeAgo";
import { useWorkspace } from "../workspace/context";
import { activateReleaseProps } from "./PublishForm";
import type { Release, Site, SiteActions } from "./site";

interface Props {
  site: Site;
  busy: boolean;
  actions: SiteActions;
}

export function Releases(props: Props) {
  const heading = useId();
  if (props.site.releases.length === 0) return null;
  return (
    <section className="space-y-1.5">
      <h3 id={heading} className="font-medium">
        Releases
      </h3>
      <ul aria-labelledby={heading} className="divide-y rounded-xl border">
        {props.site.releases.map((release) => (
          <Row key={release.number} release={release} {...props} />
        ))}
      </ul>
    </section>
  );
}

function Row({ release, site, busy, actions }: Props & { release: Release }) {
  const { app, timeline } = useWorkspace();
  const { number, sha, built_at, live_at } = release;
  const version = timeline.find(sha);
  const isChosen = actions.isPending && actions.action?.kind === "activate" && actions.action.number === number;
  const download = `Download release ${number} as a zip`;
  return (
    <li className="flex items-center gap-1.5 py-2 pr-2 pl-3">
      <div className="min-w-0 flex-1">
        <p className="font-medium">Release {number}</p>
        <p className="text-xs text-muted">
          {version && `Version ${version.number} · `}
          <TimeAgo time={built_at} />
          {!live_at && !busy && " · never went live"}
        </p>
      </div>
      {number === site.live ? (
        <Badge accent>Live</Badge>
      ) : (
        <Button
          small
          aria-label={`Make live: release ${number}`}
          disabled={busy}
          busy={isChosen}
          {...activateReleaseProps(number, "merge")}
        >
          Make live
        </Button>
      )}
      <a
        href={`/api/v1/apps/${app.id}/releases/${number}/zip`}
        download
        aria-label={download}
        title={download}
        className="grid size-8 place-items-center rounded-lg text-muted transition hover:bg-well hover:text-ink"
      >
        <Download />
      </a>
    </li>
  );
}
