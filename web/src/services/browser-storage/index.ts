import { Globe } from "lucide-react";
import type { Service } from "../service";
import { BrowserPanel } from "./BrowserPanel";

export const browserStorage: Service = {
  dataSections: [{ name: "Browser", Icon: Globe, Panel: BrowserPanel, only: "preview" }],
};
