import { CircleUser } from "lucide-react";
import type { Service } from "../service";
import { OpenAsAdmin } from "./OpenAsAdmin";
import { UsersPanel } from "./UsersPanel";
import { ViewAs } from "./ViewAs";

export const accounts: Service = {
  onceAdded: "accounts",
  dataSections: [{ name: "Users", Icon: CircleUser, Panel: UsersPanel }],
  PreviewControl: ViewAs,
  SiteControl: OpenAsAdmin,
};
