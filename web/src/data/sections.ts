import { Globe, type LucideIcon, ScrollText } from "lucide-react";
import type { ComponentType } from "react";
import { LiveLogPanel } from "../publish/LiveLogPanel";
import { BrowserPanel } from "./BrowserPanel";

interface Section {
  name: string;
  Icon: LucideIcon;
  /** It is put in a padded box that scrolls. */
  Panel: ComponentType;
  /** Set if the other side has no such thing. */
  only?: "preview" | "live";
}

export const sections: Section[] = [
  { name: "Browser", Icon: Globe, Panel: BrowserPanel, only: "preview" },
  { name: "Log", Icon: ScrollText, Panel: LiveLogPanel, only: "live" },
];
