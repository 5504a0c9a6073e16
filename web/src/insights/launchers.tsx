import { useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { setUrlParameters } from "../lib/urlParameters";
import { siteQuery } from "../publish/site";
import { Button } from "../ui/Button";
import { MenuItem } from "../ui/Menu";
import { useWorkspace } from "../workspace/context";

export const openInsights = () => setUrlParameters({ site: "insights" });

export function useWasPublished(): boolean {
  const { data: site } = useQuery(siteQuery(useWorkspace().app.id));
  return Boolean(site?.releases.some((release) => release.live_at));
}

/** A phone's header has no room for this, so the app's menu has `InsightsMenuItem` too. */
export function InsightsButton() {
  if (!useWasPublished()) return null;
  return (
    <Button
      small
      look="ghost"
      icon={ChartColumn}
      aria-label="Visits and errors"
      className="ml-auto max-sm:hidden"
      onClick={openInsights}
    >
      Visits
    </Button>
  );
}

export function InsightsMenuItem() {
  if (!useWasPublished()) return null;
  return (
    <MenuItem icon={ChartColumn} onSelect={openInsights}>
      Visits and errors
    </MenuItem>
  );
}
