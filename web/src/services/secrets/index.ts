import { KeyRound } from "lucide-react";
import type { Service } from "../service";
import { SecretsPanel } from "./SecretsPanel";

export const secrets: Service = {
  dataSections: [{ name: "Secrets", Icon: KeyRound, Panel: SecretsPanel }],
};
