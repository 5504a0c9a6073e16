import { useQuery } from "@tanstack/react-query";
import { Check, Copy, Lock } from "lucide-react";
import { useState } from "react";
import { useMe } from "../people/me";
import { SignInFirst } from "../people/SignInFirst";
import { useServices } from "../services/useServices";
import { ReachNote } from "../sharing/ReachNote";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Pending } from "../ui/Pending";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { CopyTablesButton } from "./copy/CopyTablesButton";
import { Domains } from "./Domains";
import { PublishForm } from "./PublishForm";
import { PublishResult } from "./PublishResult";
import { Releases } from "./Releases";
import { ReviewFindings, ReviewStatus } from "./ReviewBeforePublishing";
import { useReview } from "./review";
import { type Site, siteQuery, useSiteActions } from "./site";

const stages = {
  installing: "Getting ready…",
  building: "Building the app…",
  trying: "Trying it on a copy of the live data…",
  starting: "Starting it for visitors…",
} satisfies Record<NonNullable<Site["stage"]>, string>;

export default function PublishDialog({ onClose }: { onClose(): void }) {
  const isAnonymous = useMe().role === "guest";
  const { data: site, error } = useQuery(siteQuery(useWorkspace().app.id));
  return (
    <Dialog
      title="Publish"
      description="Visitors get the version that you publish. Your later changes don't reach them until you publish again."
      pinned
      onClose={onClose}
    >
      {isAnonymous ? (
        <SignInFirst to="publish this app" />
      ) : site ? (
        <SitePanel site={site} onClose={onClose} />
      ) : (
        <Pending error={error} />
      )}
    </Dialog>
  );
}

/** Whatever arrives by itself goes below the form, so that the Publish button does not move under a finger. */
function SitePanel({ site, onClose }: { site: Site; onClose(): void }) {
  const { app, access } = useWorkspace();
  const actions = useSiteActions(app.id);
  const review = useReview();
  const busy = actions.isPending || Boolean(site.stage);
  return (
    <>
      {site.live && <LiveAddress site={site} busy={busy} onUnpublish={() => actions.run({ kind: "unpublish" })} />}
      <PublishForm site={site} busy={busy} actions={actions}>
        <ReviewStatus review={review} />
      </PublishForm>
      {site.stage ? (
        <Loading>{stages[site.stage]}</Loading>
      ) : (
        <PublishResult site={site} actions={actions} onFixing={onClose} />
      )}
      <ReviewFindings review={review} onFixing={onClose} />
      <ReachNote />
      <Releases site={site} busy={busy} actions={actions} />
      {site.live_side && (
        <section aria-label="Data" className="space-y-1.5">
          <h3 className="font-medium">Data</h3>
          <p className="text-xs text-muted">
            Publishing again leaves the published app's data as it is. Prices or settings that you changed in the
            preview get there only if you copy them.
          </p>
          <CopyTablesButton publishedCopy={site.live_side} disabled={busy} />
        </section>
      )}
      {site.live && access === "own" && <Domains appId={app.id} />}
    </>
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
