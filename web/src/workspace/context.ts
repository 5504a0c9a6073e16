import { createContext, use } from "react";
import type { App } from "../api/types";
import type { Timeline } from "../history/timeline";

/** `isLive` is set where the Data tab shows the published app's side in place of the preview's. */
export const WorkspaceContext = createContext<{ app: App; timeline: Timeline; isLive?: boolean } | null>(null);

/** The open app and its versions. */
export function useWorkspace() {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error("useWorkspace needs an AppPage above it");
  return workspace;
}
