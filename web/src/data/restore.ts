import { api, call, forApp } from "../api/client";
import { refreshApp } from "../api/queries";
import { dismiss, type Toast, toast } from "../ui/toast";
import { type DataLine, describeData, describeRestore, type Outcome } from "./outcome";
import { refreshDatabase } from "./queries";

let latest: Toast | undefined;

/** Only the latest word on the data stays up, since the offer of an earlier one is out of date. */
function say(message?: Toast) {
  if (latest) dismiss(latest);
  latest = message;
  if (message) toast(message);
}

function show(appId: string, line?: DataLine) {
  if (!line) return say();
  const { other, ...words } = line;
  const action = other && {
    label: other.label,
    run: () => restoreSnapshots(appId, other.snapshots).catch(({ message }) => say({ tone: "danger", title: message })),
  };
  say({ tone: "info", ...words, action });
}

export async function restoreSnapshots(appId: string, snapshots: number[]) {
  const { data } = await call(api.POST("/api/v1/apps/{id}/data/restore", { ...forApp(appId), body: { snapshots } }));
  show(appId, describeRestore(data));
  void refreshApp(appId);
  void refreshDatabase(appId);
}

export function reportData(appId: string, outcomes: Outcome[]) {
  show(appId, describeData(outcomes));
}

export function offerWithoutData(why: Error, move: () => void) {
  const action = { label: "Go there without the data", run: move };
  say({ tone: "warn", title: "The data could not be restored", details: [why.message], action });
}
