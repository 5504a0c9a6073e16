import { Archive, ScrollText } from "lucide-react";
import { PublishedLogPanel } from "../publish/PublishedLogPanel";
import type { DataSection, Service } from "../services/service";
import { SnapshotsPanel } from "./SnapshotsPanel";

export const sectionsWith = (services: Service[]): DataSection[] => [
  ...services.flatMap(({ dataSections }) => dataSections),
  { name: "Snapshots", Icon: Archive, Panel: SnapshotsPanel },
  { name: "Log", Icon: ScrollText, Panel: PublishedLogPanel, only: "published" },
];
