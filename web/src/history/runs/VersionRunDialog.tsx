import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { Columns2, FileDiff } from "lucide-react";
import { useState } from "react";
import { diffQuery } from "../../api/queries";
import DiffView from "../../diff/DiffView";
import { count } from "../../lib/format";
import { Button } from "../../ui/Button";
import { ErrorCallout } from "../../ui/Callout";
import { Dialog } from "../../ui/Dialog";
import { Loading } from "../../ui/Spinner";
import { useWorkspace } from "../../workspace/context";
import { VersionRunPane } from "./VersionRunPane";

/** A narrow screen shows one version or the changes. A wide one shows both versions, and the changes below them. */
type View = number | "changes";

/** One version running, or two side by side with the older one first. */
export default function VersionRunDialog({ numbers, onClose }: { numbers: number[]; onClose(): void }) {
  const { head } = useWorkspace().timeline;
  const [chosen, choose] = useState(numbers);
  const [first = head, second] = chosen.toSorted((a, b) => a - b);
  const [view, setView] = useState<View>(numbers[0] ?? head);
  const pane = (number: number) => (
    <VersionRunPane
      key={number}
      number={number}
      className={clsx("max-lg:col-start-1 max-lg:row-start-1", view !== number && "max-lg:invisible")}
      onKept={onClose}
    />
  );

  return (
    <Dialog
      full
      title={second === undefined ? `Try version ${first}` : `Compare versions ${first} and ${second}`}
      description="Nothing you do here is saved."
      onClose={onClose}
    >
      {second !== undefined && <Switch views={[first, second, "changes"]} view={view} onChange={setView} />}
      <div className="grid min-h-0 flex-1 auto-cols-fr auto-rows-fr gap-3 lg:grid-flow-col">
        {(second === undefined ? [first] : [first, second]).map(pane)}
        {second !== undefined && view === "changes" && <Changes from={first} to={second} />}
      </div>
      {second !== undefined && (
        <ChangesButton
          from={first}
          to={second}
          shown={view === "changes"}
          onClick={() => setView(view === "changes" ? first : "changes")}
        />
      )}
      {second === undefined && first !== head && (
        <Button small icon={Columns2} className="self-center" onClick={() => choose([first, head])}>
          Compare with the current one
        </Button>
      )}
    </Dialog>
  );
}

function Switch({ views, view, onChange }: { views: View[]; view: View; onChange(view: View): void }) {
  return (
    <div className="flex shrink-0 rounded-xl bg-well p-0.5 lg:hidden">
      {views.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === view}
          className="h-8 flex-1 rounded-[0.625rem] font-medium text-muted aria-pressed:bg-card aria-pressed:text-ink aria-pressed:shadow-card"
          onClick={() => onChange(option)}
        >
          {option === "changes" ? "Changes" : `Version ${option}`}
        </button>
      ))}
    </div>
  );
}

interface Between {
  from: number;
  to: number;
}

function useDiff({ from, to }: Between) {
  const { app, timeline } = useWorkspace();
  return useQuery(diffQuery(app.id, timeline.at(from).sha, timeline.at(to).sha));
}

function ChangesButton({ shown, onClick, ...between }: Between & { shown: boolean; onClick(): void }) {
  const { data } = useDiff(between);
  return (
    <Button small icon={FileDiff} aria-expanded={shown} className="self-center max-lg:hidden" onClick={onClick}>
      {shown ? "Hide" : "Show"} the changes{data && ` (${count(data.files.length, "file")})`}
    </Button>
  );
}

function Changes({ from, to }: Between) {
  const { data, error } = useDiff({ from, to });
  return (
    <section
      aria-label="Changes"
      className="col-start-1 row-start-1 space-y-2 overflow-y-auto lg:col-end-3 lg:row-start-2"
    >
      <p className="text-xs text-muted">
        From version {from} to version {to}
      </p>
      {data ? <DiffView files={data.files} /> : !error && <Loading>Comparing the versions…</Loading>}
      <ErrorCallout>{error?.message}</ErrorCallout>
    </section>
  );
}
