import { browserStorage } from "./browser-storage/index";
import { database } from "./database/index";
import { email } from "./email/index";
import { secrets } from "./secrets/index";
import type { Service } from "./service";

/** The services that have a place in the page, in the order of their sections. */
export const services: Service[] = [database, browserStorage, secrets, email];
