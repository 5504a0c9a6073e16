// Keeps everybody but the schedules from calling the paths in schedules.json.
import { Hono } from "hono";
import schedules from "../../../schedules.json";
import { isFromSchedule, refuse } from "../access";

const routes = new Hono();

for (const { path } of schedules as { path: string }[]) {
  routes.use(path, (c, next) => (isFromSchedule(c) ? next() : refuse(403, "Only a schedule may call this.")));
}

export default routes;
