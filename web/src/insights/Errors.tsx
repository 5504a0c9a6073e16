import { useMutation, useQuery } from "@tanstack/react-query";
import { use, useState } from "react";
import { api, call } from "../api/client";
import { refreshService } from "../api/refresh";
import { FixButton } from "../chat/FixButton";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Disclosure } from "../ui/Disclosure";
import { Output } from "../ui/Output";
import { Pending } from "../ui/Pending";
import { Section } from "../ui/Section";
import { TimeAgo } from "../ui/TimeAgo";
import { useWorkspace } from "../workspace/context";
import { ShowPanelContext } from "../workspace/panel";
import { type ErrorGroup, errorsQuery } from "./queries";

const FIRST_SHOWN = 4;

const kinds: Record<ErrorGroup["kind"], string> = {
  response: "A request failed",
  crash: "The server crashed",
  down: "The server did not start",
  browser: "In a visitor's browser",
};

/** It names the error only by its number. A stranger may have written its text, and a prompt is the maker's word. */
const fixPrompt = ({ id }: ErrorGroup) =>
  `Fix error ${id} of the published app. Read it with the read_published_errors tool.`;

export function Errors({ onFix }: { onFix(): void }) {
  const { data, error } = useQuery(errorsQuery(useWorkspace().app.id));
  const [showsAll, setShowsAll] = useState(false);
  if (!data) return <Pending error={error} />;
  const { errors, is_down } = data;
  const hint =
    errors.length > 0
      ? "A fix reaches visitors when you publish again. A dismissed error comes back if it happens again."
      : "None. Errors of the app's server and in visitors' browsers show up here.";
  return (
    <Section title="Errors" hint={hint}>
      {is_down && (
        <Callout tone="warn">
          The server is down. Each visit tries to start it again. Publish a fix, or make an earlier release live under
          Publish.
        </Callout>
      )}
      {errors.length > 0 && (
        <ul aria-label="Errors" className="divide-y rounded-xl border">
          {errors.slice(0, showsAll ? undefined : FIRST_SHOWN).map((group) => (
            <ErrorRow key={group.id} group={group} onFix={onFix} />
          ))}
        </ul>
      )}
      {!showsAll && errors.length > FIRST_SHOWN && (
        <Button small onClick={() => setShowsAll(true)}>
          Show all {errors.length}
        </Button>
      )}
    </Section>
  );
}

function ErrorRow({ group, onFix }: { group: ErrorGroup; onFix(): void }) {
  const { id } = useWorkspace().app;
  const showPanel = use(ShowPanelContext);
  const dismiss = useMutation({
    mutationFn: () =>
      call(api.DELETE("/api/v1/apps/{id}/site/errors/{error}", { params: { path: { id, error: group.id } } })),
    onSuccess: () => refreshService("site_errors", id),
  });
  const showTurn = () => {
    onFix();
    showPanel("Chat");
  };
  return (
    <li className="space-y-1.5 p-3">
      <div className="flex flex-wrap items-start justify-between gap-x-3 gap-y-2">
        <div className="min-w-0 grow basis-80 space-y-1">
          <p className="line-clamp-3 font-medium wrap-anywhere">{group.message}</p>
          <p className="text-xs text-muted wrap-anywhere">
            <Badge>{kinds[group.kind]}</Badge>{" "}
            {group.count === 1 ? "Once," : `${group.count.toLocaleString()} times, last`}{" "}
            <TimeAgo time={group.last_at} />
            {group.path && ` at ${group.path}`}, in release {group.release}
          </p>
        </div>
        <div className="flex gap-1">
          <FixButton small label="Fix this" prompt={fixPrompt(group)} onSent={showTurn} />
          <Button small look="ghost" busy={dismiss.isPending} onClick={() => dismiss.mutate()}>
            Dismiss
          </Button>
        </div>
      </div>
      <Disclosure
        className="text-xs text-muted"
        summary={
          <span>
            Error {group.id}, first seen <TimeAgo time={group.first_at} />
          </span>
        }
      >
        <Output text={group.stack || group.message} className="mt-2" />
      </Disclosure>
    </li>
  );
}
