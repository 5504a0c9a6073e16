import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { hasCode } from "../api/client";
import { appQuery, outlineQuery } from "../api/queries";
import { buildTimeline } from "../history/timeline";
import { DeadEnd } from "../shell/PlainPage";
import { Waiting } from "../ui/Spinner";
import { toasts } from "../ui/toast";
import { WorkspaceContext } from "./context";
import { Workspace } from "./Workspace";

export function AppPage({ id }: { id: string }) {
  const { data: app, error: appError } = useQuery(appQuery(id));
  const { data: outline, error: historyError } = useQuery(outlineQuery(id));
  const timeline = useMemo(() => outline && buildTimeline(outline), [outline]);
  const workspace = useMemo(() => app && timeline && { app, timeline }, [app, timeline]);

  const name = app?.name;
  useEffect(() => {
    if (name) document.title = `${name} · Takeback`;
    return () => {
      document.title = "Takeback";
    };
  }, [name]);

  // Toasts speak of this app, and their buttons act on it.
  useEffect(() => () => toasts.set([]), []);

  const error = appError ?? historyError;
  if (hasCode(appError, "not_found")) {
    return (
      <DeadEnd title="This app is not here" message="It was deleted, and may be in the bin. Or the address is wrong." />
    );
  }
  if (workspace) {
    return (
      <WorkspaceContext value={workspace}>
        <Workspace />
      </WorkspaceContext>
    );
  }
  if (error && !hasCode(error, "unreachable"))
    return <DeadEnd title="This app can't be opened" message={error.message} />;
  return <Waiting className="m-auto">Opening the app…</Waiting>;
}
