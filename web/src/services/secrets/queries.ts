import { queryOptions } from "@tanstack/react-query";
import { routeQuery } from "../../api/routeQuery";
import type { components } from "../../api/schema.gen";

export type SecretInfo = components["schemas"]["SecretInfo"];

export const secretsQuery = (id: string) =>
  queryOptions({ ...routeQuery("/api/v1/apps/{id}/secrets", { path: { id } }), meta: { service: "secrets" } });
