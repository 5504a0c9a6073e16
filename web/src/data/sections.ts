import { Archive, ScrollText } from "lucide-react";
import { PublishedLogPanel } from "../publish/PublishedLogPanel";
import { services } from "../services/list";
import type { DataSection } from "../services/service";
import { SnapshotsPanel } from "./SnapshotsPanel";

export const sections: DataSection[] = [
  ...services.flatMap(({ dataSections }) => dataSections),
  { name: "Snapshots", Icon: Archive, Panel: SnapshotsPanel },
  { name: "Log", Icon: ScrollText, Panel: PublishedLogPanel, only: "published" },
];
