import { Radio } from "lucide-react";
import type { Service } from "../service";
import { RealtimePanel } from "./RealtimePanel";

export const realtime: Service = {
  onceAdded: "realtime",
  dataSections: [{ name: "Connections", Icon: Radio, Panel: RealtimePanel }],
};
