import { infiniteQueryOptions, queryOptions } from "@tanstack/react-query";
import { api, call } from "../../api/client";
import { routeQuery } from "../../api/routeQuery";
import type { components } from "../../api/schema.gen";

type Schemas = components["schemas"];
export type Audience = Schemas["Audience"];
export type Contact = Schemas["Contact"];
export type Mail = Schemas["Mail"];
export type MailCarrier = Schemas["MailCarrier"];

const meta = { service: "email" };

export const audienceQuery = (id: string) =>
  queryOptions({ ...routeQuery("/api/v1/apps/{id}/audience", { path: { id } }), meta });

export const outboxQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ["/api/v1/apps/{id}/outbox", { path: { id } }],
    queryFn: ({ pageParam: before }) =>
      call(api.GET("/api/v1/apps/{id}/outbox", { params: { path: { id }, query: { before, limit: 50 } } })),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next,
    meta,
  });

export const mailBodyQuery = (id: string, mail: number) =>
  routeQuery("/api/v1/apps/{id}/outbox/{mail}", { path: { id, mail } });

export const carrierQuery = routeQuery("/api/v1/mail");
