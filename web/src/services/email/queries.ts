import { infiniteQueryOptions, queryOptions } from "@tanstack/react-query";
import { api, call, forApp } from "../../api/client";
import type { components } from "../../api/schema.gen";

type Schemas = components["schemas"];
export type Audience = Schemas["Audience"];
export type Contact = Schemas["Contact"];
export type Mail = Schemas["Mail"];
export type MailCarrier = Schemas["MailCarrier"];
export type SecretInfo = Schemas["SecretInfo"];

export const secretsQuery = (id: string) =>
  queryOptions({
    queryKey: ["app", id, "secrets"],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/secrets", forApp(id))),
  });

export const audienceQuery = (id: string) =>
  queryOptions({
    queryKey: ["app", id, "audience"],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/audience", forApp(id))),
  });

export const outboxQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ["app", id, "outbox"],
    queryFn: ({ pageParam: before }) =>
      call(api.GET("/api/v1/apps/{id}/outbox", { params: { path: { id }, query: { before, limit: 50 } } })),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next,
  });

export const mailBodyQuery = (id: string, mail: number) =>
  queryOptions({
    queryKey: ["mail", id, mail],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/outbox/{mail}", { params: { path: { id, mail } } })),
  });

export const carrierQuery = queryOptions({ queryKey: ["carrier"], queryFn: () => call(api.GET("/api/v1/mail")) });
