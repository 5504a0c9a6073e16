import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";

/**
 * What a service adds to the page. To add one, make a folder here whose `index.ts` exports a `Service`, and name it in
 * `list.ts`. Give its queries `meta: { service: NAME }`, and they are read again whenever the service changes.
 */
export interface Service {
  dataSections: DataSection[];
  settingsSections?: SettingsSection[];
}

/** A tab within the Data tab. */
export interface DataSection {
  name: string;
  Icon: LucideIcon;
  /** It is rendered in a padded box that scrolls. */
  Panel: ComponentType;
  /** Set if the section exists only for the preview, or only for the published copy. */
  only?: "preview" | "published";
}

/** A page of Settings, at /settings/{slug}. */
export interface SettingsSection {
  slug: string;
  title: string;
  icon: LucideIcon;
  /** One sentence under the title. */
  summary: string;
  Body: ComponentType;
  /** Without this, only the owner sees the section. */
  isForEveryone?: boolean;
}
