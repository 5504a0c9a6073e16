import { createContext } from "react";

export type PanelName = "Chat" | "Preview" | "Code" | "Data" | "Journeys" | "History";

/** Brings a panel to the front. */
export const ShowPanelContext = createContext<(name: PanelName) => void>(() => {});

/** Whether the surrounding panel is visible. A hidden panel stays mounted, and should disable its queries. */
export const PanelShownContext = createContext(true);
