import { Inbox, Mail, Users } from "lucide-react";
import type { Service } from "../service";
import { CarrierSettings } from "./CarrierSettings";
import { ContactsPanel } from "./ContactsPanel";
import { OutboxPanel } from "./OutboxPanel";

export const email: Service = {
  dataSections: [
    { name: "Contacts", Icon: Users, Panel: ContactsPanel },
    { name: "Outbox", Icon: Inbox, Panel: OutboxPanel },
  ],
  settingsSections: [
    {
      slug: "email",
      title: "Email",
      icon: Mail,
      summary:
        "How your apps' mail reaches people. Passwords and keys stay on your server, where no app can read them.",
      Body: CarrierSettings,
    },
  ],
};
