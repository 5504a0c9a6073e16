import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useMemo } from "react";
import { appQuery, outlineQuery } from "../api/queries";
import { buildTimeline } from "../history/timeline";
import { Pending } from "../ui/Pending";
import { useWorkspace, WorkspaceContext } from "../workspace/context";

/** The published copy answers the same routes as any app, so the same panels work for it. */
export function AsPublishedCopy({ id, children }: { id: string; children: ReactNode }) {
  const { access } = useWorkspace();
  const { data: app, error } = useQuery(appQuery(id));
  const { data: outline } = useQuery(outlineQuery(id));
  const workspace = useMemo(
    () => app && outline && { app, timeline: buildTimeline(outline), access, isPublishedCopy: true },
    [app, outline, access],
  );
  if (workspace) return <WorkspaceContext value={workspace}>{children}</WorkspaceContext>;
  return (
    <div className="p-4">
      <Pending error={error} />
    </div>
  );
}
