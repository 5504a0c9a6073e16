import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";

interface Section {
  name: string;
  Icon: LucideIcon;
  /** It is put in a padded box that scrolls. */
  Panel: ComponentType;
}

export const sections: Section[] = [];
