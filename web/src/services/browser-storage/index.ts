import { Globe } from "lucide-react";
import { BrowserPanel } from "./BrowserPanel";

export const browserStorage: Service = {
  dataSections: [{ name: "Browser", Icon: Globe, Panel: BrowserPanel, only: "preview" }],
};
