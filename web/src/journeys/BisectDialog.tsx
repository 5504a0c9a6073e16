import { useMutation, useQuery } from "@tanstack/react-query";
import { Eraser, FileDiff } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { api, call, forApp } from "../api/client";
import { routeQuery } from "../api/routeQuery";
import type { Bisect, NewBisect } from "../api/types";
import { FixButton } from "../chat/FixButton";
import { DiffDialog } from "../diff/DiffDialog";
import { cardQuery } from "../history/cards";
import { versionTitle } from "../history/timeline";
import { Button } from "../ui/Button";
import { Callout, ErrorCallout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { fixPrompt } from "./fixPrompt";

interface Props {
  request: NewBisect;
  onClose(): void;
}

/** Follows the app's bisect, which has just begun. Closing it cancels one that still runs. */
export default function BisectDialog({ request, onClose }: Props) {
  const { app, timeline } = useWorkspace();
  const { data, error } = useQuery({ ...routeQuery("/api/v1/apps/{id}/bisect", { path: { id: app.id } }), gcTime: 0 });
  const cancel = useMutation({ mutationFn: () => call(api.DELETE("/api/v1/apps/{id}/bisect", forApp(app.id))) });
  const isRunning = !error && (data?.status ?? "running") === "running";
  const culprit = data?.broken_by ? timeline.find(data.broken_by) : undefined;
  const atHead = data?.runs[0]?.failure;
  function close() {
    if (isRunning) cancel.mutate();
    onClose();
  }
  return (
    <Dialog
      wide={Boolean(culprit)}
      title={culprit ? `It broke in version ${culprit.number}` : "When did this break?"}
      description="The steps are played on earlier versions, each with its own data. Your app is not touched."
      onClose={close}
    >
      <ErrorCallout>{error?.message}</ErrorCallout>
      {isRunning && <Loading>{`Trying versions. ${data?.runs.length ?? 0} done so far.`}</Loading>}
      {data && culprit && <Culprit bisect={data} number={culprit.number} request={request} onClose={onClose} />}
      {data && !isRunning && !culprit && (
        <>
          <Callout tone={data.status === "failed" || atHead ? "warn" : "info"}>
            <p>{data.message}</p>
            {atHead && <p>{atHead.summary}</p>}
          </Callout>
          {atHead && <FixButton prompt={fixPrompt(request, data)} onSent={onClose} />}
        </>
      )}
    </Dialog>
  );
}

function Culprit({ bisect, number, request, onClose }: Props & { bisect: Bisect; number: number }) {
  const { app } = useWorkspace();
  const card = useQuery(cardQuery(app.id, number)).data;
  const [showsDiff, setShowsDiff] = useState(false);
  const takeBack = useMutation({
    mutationFn: (sha: string) =>
      call(api.POST("/api/v1/apps/{id}/take-back", { ...forApp(app.id), body: { sha, data: "merge" } })),
    onSuccess: onClose,
    meta: { quiet: true },
  });
  if (!card?.parent) return <Loading>Loading…</Loading>;
  const [before, after] = [card.parent, card.sha].map((sha) => bisect.runs.find((run) => run.sha === sha));
  return (
    <>
      <p className="font-medium wrap-anywhere">{versionTitle(card)}</p>
      <div className="grid gap-3 sm:grid-cols-2">
        <Picture webp={before?.picture} caption="Before, it worked." />
        <Picture webp={after?.picture} caption={after?.failure?.summary ?? ""} />
      </div>
      {takeBack.error && (
        <Callout tone="warn" role="alert">
          {`${takeBack.error.message} The agent can fix it instead.`}
        </Callout>
      )}
      <div className="flex flex-wrap justify-end gap-2">
        <Button look="ghost" icon={FileDiff} onClick={() => setShowsDiff(true)}>
          See what changed
        </Button>
        <Button
          icon={Eraser}
          busy={takeBack.isPending}
          disabled={Boolean(app.running_turn)}
          onClick={() => takeBack.mutate(card.sha)}
        >
          Take back only this version
        </Button>
        <FixButton prompt={fixPrompt(request, bisect, card)} onSent={onClose} />
      </div>
      {showsDiff && (
        <DiffDialog
          title={`Version ${number}`}
          description={versionTitle(card)}
          from={card.parent}
          to={card.sha}
          onClose={() => setShowsDiff(false)}
        />
      )}
    </>
  );
}

/** It is drawn on a canvas, since the content security policy allows no `data:` address. */
function Picture({ webp, caption }: { webp?: string | null; caption: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (!webp) return;
    void createImageBitmap(new Blob([Uint8Array.from(atob(webp), (byte) => byte.charCodeAt(0))])).then((picture) => {
      if (canvas.current) Object.assign(canvas.current, { width: picture.width, height: picture.height });
      canvas.current?.getContext("2d")?.drawImage(picture, 0, 0);
      picture.close();
    });
  }, [webp]);
  return (
    <figure className="space-y-1.5">
      {webp && (
        <canvas ref={canvas} role="img" aria-label="The page after the steps" className="w-full rounded-lg border" />
      )}
      <figcaption className="text-muted wrap-anywhere">{caption}</figcaption>
    </figure>
  );
}
