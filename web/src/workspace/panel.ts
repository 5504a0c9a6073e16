import { createContext } from "react";
import type { stageTabs } from "./tabs";

export type PanelName = "Chat" | "History" | (typeof stageTabs)[number]["name"];

/** Brings a panel to the front. */
export const ShowPanelContext = createContext<(name: PanelName) => void>(() => {});

/** Whether the surrounding panel is visible. A hidden panel stays mounted, and should disable its queries. */
export const PanelShownContext = createContext(true);
