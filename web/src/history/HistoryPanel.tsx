import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Save } from "lucide-react";
import { api, call, forApp } from "../api/client";
import { historyQuery, refreshApp } from "../api/queries";
import { Button, IconButton } from "../ui/Button";
import { toast } from "../ui/toast";
import { useWorkspace } from "../workspace/context";
import { reportLeftOut } from "./report";
import { VersionRow } from "./VersionRow";

export function HistoryPanel() {
  const { app, timeline } = useWorkspace();
  const { hasNextPage, fetchNextPage, isFetchingNextPage } = useInfiniteQuery(historyQuery(app.id));
  const save = useMutation({
    mutationFn: () => call(api.POST("/api/v1/apps/{id}/versions", { ...forApp(app.id), body: {} })),
    onSuccess({ created, left_out }) {
      toast({ tone: "info", title: created ? "Saved as a new version." : "Everything is saved already." });
      for (const report of reportLeftOut(left_out)) toast(report);
      return refreshApp(app.id);
    },
  });

  return (
    <>
      <div className="flex h-11 shrink-0 items-center justify-between pr-4 pl-5">
        <h2 className="font-semibold">History</h2>
        <IconButton
          icon={Save}
          label="Save a version now"
          disabled={Boolean(app.running_turn) || save.isPending}
          onClick={() => save.mutate()}
        />
      </div>
      <div className="flex-1 overflow-y-auto px-2.5 pt-px pb-4">
        <ol aria-label="History">
          {timeline.versions.map((version) => (
            <VersionRow key={version.sha} version={version} place={timeline.placeOf(version.sha)} />
          ))}
        </ol>
        {hasNextPage && (
          <Button small className="mt-2 w-full" busy={isFetchingNextPage} onClick={() => fetchNextPage()}>
            Show older versions
          </Button>
        )}
        {timeline.versions.length === 1 && (
          <p className="px-2.5 pt-3 text-xs text-muted">
            Each change adds a version here. You can go back to any of them, and none is ever lost.
          </p>
        )}
      </div>
    </>
  );
}
