import { useMutation, useQuery } from "@tanstack/react-query";
import { CalendarClock, Play } from "lucide-react";
import { use } from "react";
import { api, call } from "../../api/client";
import { routeQuery } from "../../api/routeQuery";
import type { components } from "../../api/schema.gen";
import { count } from "../../lib/format";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { Callout, ErrorCallout } from "../../ui/Callout";
import { Empty } from "../../ui/Empty";
import { Pending } from "../../ui/Pending";
import { Section } from "../../ui/Section";
import { TimeAgo } from "../../ui/TimeAgo";
import { useWorkspace } from "../../workspace/context";
import { PanelShownContext } from "../../workspace/panel";

type Run = components["schemas"]["ScheduleRun"];

const statuses: Record<Run["status"], string> = {
  running: "Running",
  done: "Done",
  failed: "Failed",
  unconfirmed: "Unconfirmed",
};

const localTime = (time: string) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function SchedulesPanel() {
  const { app, isPublishedCopy } = useWorkspace();
  const { id } = app;
  const { data, error, refetch } = useQuery({
    ...routeQuery("/api/v1/apps/{id}/schedules", { path: { id } }),
    meta: { service: "schedules" },
    enabled: use(PanelShownContext),
    staleTime: 0,
    refetchOnWindowFocus: false,
  });
  const runNow = useMutation({
    mutationFn: (name: string) =>
      call(api.POST("/api/v1/apps/{id}/schedules/{name}/run", { params: { path: { id, name } } })),
    onSettled: () => refetch(),
  });
  if (!data) return <Pending error={error} />;
  const { schedules, problem, runs } = data;
  if (schedules.length === 0 && runs.length === 0 && !problem) {
    return (
      <Empty icon={CalendarClock} title="No schedules yet">
        Tell the agent what should happen and when, such as a reminder on the day before.
      </Empty>
    );
  }
  return (
    <div className="mx-auto max-w-2xl space-y-4">
      <ErrorCallout>{problem}</ErrorCallout>
      {!isPublishedCopy && <Callout tone="info">Schedules run by themselves only in the published app.</Callout>}
      <ul aria-label="Schedules" className="divide-y rounded-xl border empty:hidden">
        {schedules.map(({ name, description, time_zone, next_at }) => (
          <li key={name} className="flex items-center gap-3 px-3 py-2">
            <div className="min-w-0 flex-1 wrap-anywhere">
              <p className="font-medium">{name}</p>
              <p className="text-xs text-muted">
                {description.replace(/\.$/, "")}, in {time_zone}.
                {isPublishedCopy && next_at && ` Next, in your time: ${localTime(next_at)}`}
              </p>
            </div>
            <Button
              small
              icon={Play}
              busy={runNow.isPending && runNow.variables === name}
              onClick={() => runNow.mutate(name)}
            >
              Run now
            </Button>
          </li>
        ))}
      </ul>
      {runs.length > 0 && (
        <Section title="Runs">
          <ul className="divide-y rounded-xl border">
            {runs.map((run) => (
              <RunRow key={run.id} run={run} />
            ))}
          </ul>
        </Section>
      )}
    </div>
  );
}

function RunRow({ run: { name, status, started_at, due_at, missed, attempts, retry_at, answer } }: { run: Run }) {
  const facts = [
    !due_at && "by hand",
    missed > 0 && `also for ${count(missed, "missed time")}`,
    attempts > 1 && `attempt ${attempts}`,
    retry_at && `tried again at ${localTime(retry_at)}`,
  ];
  return (
    <li className="flex items-start gap-3 px-3 py-2">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="font-medium">{name}</p>
        <p className="text-xs text-muted">
          <TimeAgo time={started_at} />
          {facts.map((fact) => fact && ` · ${fact}`)}
        </p>
        <p className="font-mono text-xs">{answer}</p>
      </div>
      <Badge accent={status === "done"}>{statuses[status]}</Badge>
    </li>
  );
}
