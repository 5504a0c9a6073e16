import { useQuery } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import { use } from "react";
import { routeQuery } from "../../api/routeQuery";
import { count } from "../../lib/format";
import { Button } from "../../ui/Button";
import { Pending } from "../../ui/Pending";
import { Section } from "../../ui/Section";
import { TimeAgo } from "../../ui/TimeAgo";
import { useWorkspace } from "../../workspace/context";
import { PanelShownContext } from "../../workspace/panel";

export function RealtimePanel() {
  const { id } = useWorkspace().app;
  // Reading it wakes the app, so it is not read on a timer.
  const { data, error, isFetching, refetch } = useQuery({
    ...routeQuery("/api/v1/apps/{id}/realtime", { path: { id } }),
    enabled: use(PanelShownContext),
    staleTime: 0,
    refetchOnWindowFocus: false,
  });
  if (!data || error) return <Pending error={error} />;
  return (
    <div className="mx-auto max-w-2xl">
      <Section
        title="Live updates"
        hint="A page that shows a live list hears of each change, and reads the list again."
      >
        <p className="font-medium">{count(data.pages, "page")} connected</p>
        <p className="text-muted">
          Last change: {data.changed_at ? <TimeAgo time={data.changed_at} /> : "none since the app woke"}
        </p>
        <Button small icon={RefreshCw} busy={isFetching} onClick={() => refetch()}>
          Look again
        </Button>
      </Section>
    </div>
  );
}
