import { Cpu, type LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import { ModelSection } from "./ModelSection";

export interface Section {
  /** Its address is /settings/{slug}. */
  slug: string;
  title: string;
  icon: LucideIcon;
  /** One sentence under the title. */
  summary: string;
  Body: ComponentType;
}

/** The whole settings page is loaded on demand, so a section needs no lazy import of its own. */
export const sections: [Section, ...Section[]] = [
  {
    slug: "model",
    title: "Model",
    icon: Cpu,
    summary: "A model does the building. Its key stays on your server, where no app can read it.",
    Body: ModelSection,
  },
];
