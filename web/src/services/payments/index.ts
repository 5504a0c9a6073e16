import { CreditCard } from "lucide-react";
import type { Service } from "../service";
import { NeedsKey } from "./NeedsKey";
import { PaymentsPanel } from "./PaymentsPanel";

export const payments: Service = {
  onceAdded: "payments",
  dataSections: [{ name: "Payments", Icon: CreditCard, Panel: PaymentsPanel }],
  SiteControl: NeedsKey,
};
