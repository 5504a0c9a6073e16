import { Globe, type LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import { BrowserPanel } from "./BrowserPanel";

interface Section {
  name: string;
  Icon: LucideIcon;
  /** It is put in a padded box that scrolls. */
  Panel: ComponentType;
}

export const sections: Section[] = [{ name: "Browser", Icon: Globe, Panel: BrowserPanel }];
