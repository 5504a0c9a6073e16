import { useQuery } from "@tanstack/react-query";
import { TriangleAlert, X } from "lucide-react";
import { lazy, useState } from "react";
import { setUrlParameters, useUrlParameter } from "../lib/urlParameters";
import { Button, IconButton } from "../ui/Button";
import { LazyOverlay } from "../ui/Lazy";
import { useWorkspace } from "../workspace/context";
import { openInsights, useWasPublished } from "./launchers";
import { errorsQuery } from "./queries";

const InsightsDialog = lazy(() => import("./InsightsDialog"));

/** A line below the header while the published app is failing, and the dialog that it leads to. */
export function SiteHealth() {
  const isOpen = useUrlParameter("site") === "insights";
  if (!useWasPublished()) return null;
  return (
    <>
      <FailureNotice />
      <LazyOverlay>{isOpen && <InsightsDialog onClose={() => setUrlParameters({ site: undefined })} />}</LazyOverlay>
    </>
  );
}

function FailureNotice() {
  const { data } = useQuery(errorsQuery(useWorkspace().app.id));
  // The notice comes back for a new error, but not for more of the same.
  const [hidden, setHidden] = useState<number[]>([]);
  const current = data?.errors.filter((error) => error.is_current).map((error) => error.id) ?? [];
  if (!data || (!data.is_down && current.every((id) => hidden.includes(id)))) return null;
  const errors = current.length === 1 ? "a recent error" : `${current.length} recent errors`;
  return (
    <aside
      aria-label="The published app's health"
      className="flex shrink-0 items-center gap-2 bg-warn-soft py-1.5 pr-2 pl-3 lg:mx-4 lg:mb-2 lg:rounded-xl"
    >
      <TriangleAlert className="text-warn" />
      <p role="status" className="min-w-0 flex-1">
        {data.is_down ? "The published app's server is down." : `The published app has ${errors}.`}
      </p>
      <Button small onClick={openInsights}>
        Details
      </Button>
      {!data.is_down && <IconButton icon={X} label="Hide this notice" onClick={() => setHidden(current)} />}
    </aside>
  );
}
