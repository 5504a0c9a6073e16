import { accounts } from "./accounts/index";
import { ai } from "./ai/index";
import { browserStorage } from "./browser-storage/index";
import { catalog } from "./catalog/index";
import { database } from "./database/index";
import { email } from "./email/index";
import { files } from "./files/index";
import { payments } from "./payments/index";
import { realtime } from "./realtime/index";
import { schedules } from "./schedules/index";
import { secrets } from "./secrets/index";
import type { Service } from "./service";

/** The services that have a place in the page, in the order of their sections. */
export const services: Service[] = [
  database,
  accounts,
  files,
  schedules,
  ai,
  payments,
  realtime,
  browserStorage,
  secrets,
  email,
  catalog,
];
