import { routeQuery } from "../../api/routeQuery";
import type { components } from "../../api/schema.gen";

export type Setup = components["schemas"]["ReachSetup"];
export type Way = Exclude<Setup["way"], "none">;

export const setupQuery = routeQuery("/api/v1/reach/setup");
