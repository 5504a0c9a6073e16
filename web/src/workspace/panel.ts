import { createContext } from "react";

/** Brings a panel to the front, on a screen too narrow to show them all. */
export const ShowPanelContext = createContext<(name: "Chat" | "Preview" | "History") => void>(() => {});
