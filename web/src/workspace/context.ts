import { createContext, use } from "react";
import type { Access, App } from "../api/types";
import type { Timeline } from "../history/timeline";

interface Workspace {
  app: App;
  timeline: Timeline;
  /** What the user may do with the app. */
  access: Access;
  /** Set where the Data tab shows the data of the published copy, and not of the preview. */
  isPublishedCopy?: boolean;
}

export const WorkspaceContext = createContext<Workspace | null>(null);

/** The open app and its versions. */
export function useWorkspace() {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error("useWorkspace needs an AppPage above it");
  return workspace;
}

/** False for a viewer, who is shown no control that would change the app. */
export function useCanEdit(): boolean {
  return useWorkspace().access !== "view";
}
