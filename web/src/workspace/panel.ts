import { createContext } from "react";
import type { stageTabs } from "./tabs";

export type PanelName = "Chat" | "History" | (typeof stageTabs)[number]["name"];

/** Brings a panel to the front. */
export const ShowPanelContext = createContext<(name: PanelName) => void>(() => {});

/** Whether the panel around a component is in sight. One that is not stays mounted, and should stop polling. */
export const PanelShownContext = createContext(true);
