import { navigate } from "wouter/use-browser-location";
import { api, call } from "../api/client";
import { appQuery } from "../api/queries";
import { queryClient } from "../api/queryClient";
import type { App, NewApp } from "../api/types";

export function openApp(app: App) {
  queryClient.setQueryData(appQuery(app.id).queryKey, app);
  navigate(`/apps/${app.id}`);
}

export async function createAndOpenApp(body: NewApp) {
  openApp(await call(api.POST("/api/v1/apps", { body })));
}
