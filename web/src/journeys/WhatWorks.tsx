import { useMutation, useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { Circle, Download, ListChecks } from "lucide-react";
import { use } from "react";
import { api, forApp } from "../api/client";
import { routeQuery } from "../api/routeQuery";
import { saveFile } from "../api/saveFile";
import type { ListedJourney } from "../api/types";
import { checkLooks } from "../chat/Checks";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Disclosure } from "../ui/Disclosure";
import { Empty } from "../ui/Empty";
import { Pending } from "../ui/Pending";
import { useWorkspace } from "../workspace/context";
import { PanelShownContext, ShowPanelContext } from "../workspace/panel";
import { BisectButton } from "./BisectButton";
import { recordingIn } from "./recording";
import { StepList } from "./StepList";

export default function WhatWorks() {
  const { id } = useWorkspace().app;
  const { data, error } = useQuery({
    ...routeQuery("/api/v1/apps/{id}/journeys", { path: { id } }),
    enabled: use(PanelShownContext),
  });
  const download = useMutation({
    mutationFn: () => saveFile(api.GET("/api/v1/apps/{id}/journeys/playwright", { ...forApp(id), parseAs: "blob" })),
  });
  const show = use(ShowPanelContext);
  function record() {
    recordingIn.set(id);
    show("Preview");
  }
  const recordButton = (
    <Button look="primary" icon={Circle} onClick={record}>
      Record a journey
    </Button>
  );
  return (
    <div className="min-h-0 flex-1 space-y-3 overflow-y-auto p-4">
      {!data && <Pending error={error} />}
      {data?.journeys.length === 0 && (
        <Empty icon={ListChecks} title="No journeys yet" actions={recordButton}>
          A journey is a few steps through your app. The agent saves one for each thing that it builds, and all are
          tried again after every turn.
        </Empty>
      )}
      {data && data.journeys.length > 0 && (
        <>
          <div className="flex flex-wrap items-center gap-2">
            <p className="min-w-64 flex-1 text-muted">These are tried after every turn, on a copy of the app's data.</p>
            <Button look="ghost" icon={Download} busy={download.isPending} onClick={() => download.mutate()}>
              Playwright tests
            </Button>
            {recordButton}
          </div>
          <ul aria-label="Journeys" className="divide-y rounded-xl border">
            {data.journeys.map((journey) => (
              <JourneyRow key={journey.file} journey={journey} />
            ))}
          </ul>
        </>
      )}
    </div>
  );
}

function JourneyRow({ journey: { file, name, steps, problem, marks } }: { journey: ListedJourney }) {
  const { head } = useWorkspace().app;
  const passed = marks.find(({ sha }) => sha === head)?.passed;
  const [status, word] = passed === undefined ? NOT_TRIED : passed ? WORKS : BROKEN;
  const { Icon, colour } = checkLooks[status];
  return (
    <li>
      <Disclosure
        startOpen={passed === false}
        className="px-3 py-2.5"
        summary={
          <>
            <Icon className={colour} />
            <span className="min-w-0 flex-1 font-medium wrap-anywhere">{name}</span>
            <span className={clsx("text-xs", colour)}>{word}</span>
          </>
        }
      >
        <div className="space-y-3 px-3 pb-3">
          {problem ? (
            <Callout tone="warn">{`${file} is not a journey. ${problem}`}</Callout>
          ) : (
            <StepList steps={steps} />
          )}
          <div className="flex flex-wrap items-center justify-between gap-2">
            <Marks marks={marks} />
            {!problem && (
              <BisectButton small request={{ journey: file }} label={passed === false ? undefined : "Try it now"} />
            )}
          </div>
        </div>
      </Disclosure>
    </li>
  );
}

const NOT_TRIED = ["skipped", "Not tried in this version"] as const;
const WORKS = ["pass", "Works"] as const;
const BROKEN = ["fail", "Broken"] as const;

function Marks({ marks }: Pick<ListedJourney, "marks">) {
  const { timeline } = useWorkspace();
  return (
    <ul aria-label="In each version" className="flex flex-wrap gap-x-2.5 gap-y-1 text-xs text-muted">
      {marks.map(({ sha, passed }) => {
        const { Icon, colour } = checkLooks[passed ? "pass" : "fail"];
        return (
          <li key={sha} className="flex items-center gap-1">
            <Icon
              role="img"
              aria-label={passed ? "Worked in version" : "Broken in version"}
              className={clsx("size-3.5", colour)}
            />
            {timeline.find(sha)?.number}
          </li>
        );
      })}
    </ul>
  );
}
