import { createContext, use } from "react";
import type { App } from "../api/types";
import type { Timeline } from "../history/timeline";

export const WorkspaceContext = createContext<{ app: App; timeline: Timeline } | null>(null);

/** The open app and its versions. */
export function useWorkspace() {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error("useWorkspace needs an AppPage above it");
  return workspace;
}
