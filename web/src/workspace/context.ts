import { createContext, use } from "react";
import type { Access, App } from "../api/types";
import type { Timeline } from "../history/timeline";

interface Workspace {
  app: App;
  timeline: Timeline;
  /** What the user may do with the app. */
  access: Access;
  /** Set where the Data tab shows the published app's side in place of the preview's. */
  isPublishedCopy?: boolean;
}

export const WorkspaceContext = createContext<Workspace | null>(null);

/** The open app and its versions. */
export function useWorkspace() {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error("useWorkspace needs an AppPage above it");
  return workspace;
}

/** If not, the app is shared with the user to view, and nothing that would change it is shown. */
export function useCanEdit(): boolean {
  return useWorkspace().access !== "view";
}
