import {
  Archive,
  Globe,
  Inbox,
  KeyRound,
  type LucideIcon,
  ScrollText,
  SquareTerminal,
  Table2,
  Users,
} from "lucide-react";
import type { ComponentType } from "react";
import { PublishedLogPanel } from "../publish/PublishedLogPanel";
import { BrowserPanel } from "../services/browser-storage/BrowserPanel";
import { SqlPanel } from "../services/database/SqlPanel";
import { TablesPanel } from "../services/database/TablesPanel";
import { ContactsPanel } from "../services/email/ContactsPanel";
import { OutboxPanel } from "../services/email/OutboxPanel";
import { SecretsPanel } from "../services/secrets/SecretsPanel";
import { SnapshotsPanel } from "./SnapshotsPanel";

interface DataSection {
  name: string;
  Icon: LucideIcon;
  /** It is put in a padded box that scrolls. */
  Panel: ComponentType;
  /** Set if the other side has no such thing. */
  only?: "preview" | "live";
}

export const sections: DataSection[] = [
  { name: "Tables", Icon: Table2, Panel: TablesPanel },
  { name: "SQL", Icon: SquareTerminal, Panel: SqlPanel },
  { name: "Browser", Icon: Globe, Panel: BrowserPanel, only: "preview" },
  { name: "Secrets", Icon: KeyRound, Panel: SecretsPanel },
  { name: "Contacts", Icon: Users, Panel: ContactsPanel },
  { name: "Outbox", Icon: Inbox, Panel: OutboxPanel },
  { name: "Snapshots", Icon: Archive, Panel: SnapshotsPanel },
  { name: "Log", Icon: ScrollText, Panel: PublishedLogPanel, only: "live" },
];
