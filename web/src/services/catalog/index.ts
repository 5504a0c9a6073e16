import { Blocks } from "lucide-react";
import type { Service } from "../service";
import { CatalogPanel } from "./CatalogPanel";

export const catalog: Service = {
  dataSections: [{ name: "Services", Icon: Blocks, Panel: CatalogPanel, only: "preview" }],
};
