import { AppWindow, Code, Database, ListChecks, type LucideIcon } from "lucide-react";
import { type ComponentType, lazy } from "react";
import { PreviewPanel } from "../preview/PreviewPanel";
import type { PanelName } from "./panel";

export interface StageTab {
  name: PanelName;
  /** What the tab says, if not its name. */
  label?: string;
  icon: LucideIcon;
  /** Fills the stage, which is a flex column. A lazy one is loaded when its tab is first opened. */
  Panel: ComponentType;
}

/**
 * The tabs of the stage, which is the middle of the workspace. The first is loaded at once, and a viewer gets no other.
 */
export const stageTabs = [
  { name: "Preview", icon: AppWindow, Panel: PreviewPanel },
  { name: "Code", icon: Code, Panel: lazy(() => import("../code/CodePanel")) },
  { name: "Data", icon: Database, Panel: lazy(() => import("../data/DataTab")) },
  { name: "Journeys", label: "What works", icon: ListChecks, Panel: lazy(() => import("../journeys/WhatWorks")) },
] as const satisfies StageTab[];
