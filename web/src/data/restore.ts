import { api, call, forApp } from "../api/client";
import { refresh } from "../api/refresh";
import { toast } from "../ui/toast";
import { describeRestore, listStores } from "./outcome";

/**
 * Restores snapshots, and the chat shows the result. With `head`, the server refuses if the app is at another version.
 */
export async function requestRestore(appId: string, snapshots: number[], head?: string) {
  const body = { snapshots, head };
  const { data } = await call(api.POST("/api/v1/apps/{id}/data/restore", { ...forApp(appId), body }));
  void refresh("moved", appId);
  return data;
}

/** Restores snapshots and shows the result in a toast. The Data tab uses this, since the chat may be hidden. */
export async function restoreSnapshots(appId: string, snapshots: number[]) {
  const restored = (await requestRestore(appId, snapshots)).filter((outcome) => outcome.restored);
  const title = restored.length > 0 ? `Restored ${listStores(restored)}` : "The data was like that already";
  const { warnings } = describeRestore(restored);
  toast({ tone: warnings.length > 0 ? "warn" : "info", title, details: warnings });
}
