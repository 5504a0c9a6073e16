import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";

/**
 * What a service adds to the page. To add one, make a folder here whose `index.ts` exports a `Service`, and name it in
 * `list.ts`. Give its queries `meta: { service: NAME }`, and they are read again whenever the service changes.
 */
export interface Service {
  /** The service's name in the API, if none of this shows until the app has it. */
  onceAdded?: string;
  dataSections: DataSection[];
  /** A control in the bar above the preview. `onGo` loads a path there. */
  PreviewControl?: ComponentType<{ onGo(path: string): void }>;
  /** A control below the address of a published app that has a server. */
  SiteControl?: ComponentType<{ publishedCopy: string; url: string }>;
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
