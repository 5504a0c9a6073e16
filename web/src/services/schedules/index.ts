import { CalendarClock } from "lucide-react";
import type { Service } from "../service";
import { SchedulesPanel } from "./SchedulesPanel";

export const schedules: Service = {
  onceAdded: "schedules",
  dataSections: [{ name: "Schedules", Icon: CalendarClock, Panel: SchedulesPanel }],
};
