import { Sparkles } from "lucide-react";
import type { Service } from "../service";
import { AiPanel } from "./AiPanel";

export const ai: Service = {
  onceAdded: "ai",
  dataSections: [{ name: "AI", Icon: Sparkles, Panel: AiPanel, only: "preview" }],
};
