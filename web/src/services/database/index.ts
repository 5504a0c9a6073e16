import { Cloud, SquareTerminal, Table2 } from "lucide-react";
import type { Service } from "../service";
import { NeonSettings } from "./NeonSettings";
import { SqlPanel } from "./SqlPanel";
import { TablesPanel } from "./TablesPanel";

export const database: Service = {
  dataSections: [
    { name: "Tables", Icon: Table2, Panel: TablesPanel },
    { name: "SQL", Icon: SquareTerminal, Panel: SqlPanel },
  ],
  settingsSections: [
    {
      slug: "neon",
      title: "Neon",
      icon: Cloud,
      summary: "With a key, an app can keep its database at Neon instead of on your server.",
      Body: NeonSettings,
    },
  ],
};
