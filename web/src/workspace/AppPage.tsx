import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { hasCode } from "../api/client";
import { appQuery, outlineQuery } from "../api/queries";
import { followChanges } from "../api/streams";
import { buildTimeline } from "../history/timeline";
import { useMe } from "../people/me";
import { membersQuery } from "../people/queries";
import { ErrorPage } from "../shell/PlainPage";
import { Loading } from "../ui/Spinner";
import { dismissActionToasts, dismissAllToasts } from "../ui/toast";
import { WorkspaceContext } from "./context";
import { Workspace } from "./Workspace";

export function AppPage({ id }: { id: string }) {
  const { data: app, error: appError, errorUpdateCount: appErrors } = useQuery(appQuery(id));
  const { data: outline, error: historyError, errorUpdateCount: historyErrors } = useQuery(outlineQuery(id));
  const { data: members, error: accessError, errorUpdateCount: accessErrors } = useQuery(membersQuery(id));
  const me = useMe();
  const access = members?.find((member) => member.id === me.id)?.access;
  const timeline = useMemo(() => outline && buildTimeline(outline), [outline]);
  const workspace = useMemo(() => app && timeline && access && { app, timeline, access }, [app, timeline, access]);

  const name = app?.name;
  useEffect(() => {
    if (name) document.title = `${name} · Takeback`;
    return () => {
      document.title = "Takeback";
    };
  }, [name]);

  // Toasts are about this app, and their buttons act on it, so they go when the page does.
  useEffect(() => dismissAllToasts, []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the cleanup must run when head or the turn changes
  useEffect(() => dismissActionToasts, [app?.head, app?.running_turn]);

  const error = appError ?? historyError ?? accessError;
  const isGone = hasCode(appError, "not_found") || hasCode(accessError, "not_found");

  // An app that can't be shown has no stream of its own. The server's stream then tells if it is restored or shared.
  const hasFailed = isGone || (!workspace && appErrors + historyErrors + accessErrors > 0);
  useEffect(() => (hasFailed ? followChanges() : undefined), [hasFailed]);

  if (isGone) {
    return access && access !== "own" ? (
      <ErrorPage
        title="This app is no longer shared with you"
        message="Its maker has ended your access, or deleted it."
      />
    ) : (
      <ErrorPage
        title="This app is not here"
        message="It was deleted, and may be in the bin. Or it is not shared with you, or the address is wrong."
      />
    );
  }
  if (workspace) {
    return (
      <WorkspaceContext value={workspace}>
        <Workspace key={access} />
      </WorkspaceContext>
    );
  }
  if (error && !hasCode(error, "unreachable", "unauthorized"))
    return <ErrorPage title="This app can't be opened" message={error.message} />;
  return <Loading className="m-auto">Opening the app…</Loading>;
}
