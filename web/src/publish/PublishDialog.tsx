import { useQuery } from "@tanstack/react-query";
import { Check, Copy, Lock } from "lucide-react";
import { useState } from "react";
import { useMe } from "../people/me";
import { SignInFirst } from "../people/SignInFirst";
import { useServices } from "../services/useServices";
import { ReachNote } from "../sharing/ReachNote";
import { Button, IconButton } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { Domains } from "./Domains";
import { PublishForm } from "./PublishForm";
import { PublishResult } from "./PublishResult";
import { Releases } from "./Releases";
import { ReviewBeforePublishing } from "./ReviewBeforePublishing";
import { type Site, siteQuery, useSiteActions } from "./site";

const stages = {
  installing: "Preparing a clean sandbox…",
  building: "Building the app…",
  trying: "Trying it on a copy of the live data…",
  starting: "Updating its database and starting its server…",
} satisfies Record<NonNullable<Site["stage"]>, string>;

export default function PublishDialog({ onClose }: { onClose(): void }) {
  const { app, access } = useWorkspace();
  const { id } = app;
  const isAnonymous = useMe().role === "guest";
  const { data: site, error } = useQuery(siteQuery(id));
  const actions = useSiteActions(id);
  const busy = actions.isPending || Boolean(site?.stage);
  return (
    <Dialog
      title="Publish"
      description="Visitors get the version that you publish. Your later changes don't reach them until you publish again."
      onClose={onClose}
    >
      {isAnonymous ? (
        <SignInFirst to="publish this app" />
      ) : site ? (
        <>
          {site.live && <LiveAddress site={site} busy={busy} onUnpublish={() => actions.run({ kind: "unpublish" })} />}
          <ReviewBeforePublishing onFixing={onClose} />
          <PublishForm site={site} busy={busy} actions={actions} />
          {site.stage ? <Loading>{stages[site.stage]}</Loading> : <PublishResult site={site} actions={actions} />}
          <Releases site={site} busy={busy} actions={actions} />
          {site.live && <ReachNote />}
          {site.live && access === "own" && <Domains appId={id} />}
        </>
      ) : error ? (
        <ErrorCallout>{error.message}</ErrorCallout>
      ) : (
        <Loading>Loading…</Loading>
      )}
    </Dialog>
  );
}

function LiveAddress({ site, busy, onUnpublish }: { site: Site; busy: boolean; onUnpublish(): void }) {
  const [copied, setCopied] = useState<string>();
  const services = useServices();
  const copy = () => navigator.clipboard.writeText(site.url).then(() => setCopied(site.url));
  return (
    <section aria-label="Live app" className="space-y-1 rounded-xl bg-accent-soft py-2 pr-2 pl-3">
      <div className="flex items-center gap-1.5">
        <p role="status" className="flex flex-1 items-center gap-1.5 font-medium">
          {site.has_password ? <Lock /> : <Check />}
          {site.has_password ? "Live, with a password" : "Live"}
        </p>
        <Button small disabled={busy} onClick={onUnpublish}>
          Take offline
        </Button>
      </div>
      <div className="flex items-center gap-1.5">
        <a href={site.url} target="_blank" rel="noreferrer" className="flex-1 text-accent underline wrap-anywhere">
          {new URL(site.url).host}
        </a>
        {/* Browsers have no clipboard for a page on plain HTTP. */}
        {navigator.clipboard && (
          <IconButton icon={copied === site.url ? Check : Copy} label="Copy the address" onClick={copy} />
        )}
      </div>
      {services.map(
        ({ onceAdded, SiteControl }) =>
          SiteControl &&
          site.live_side && <SiteControl key={onceAdded} publishedCopy={site.live_side} url={site.url} />,
      )}
    </section>
  );
}
