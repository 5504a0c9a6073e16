import { routeQuery } from "../../api/routeQuery";

export const servicesQuery = (id: string) => routeQuery("/api/v1/apps/{id}/services", { path: { id } });
