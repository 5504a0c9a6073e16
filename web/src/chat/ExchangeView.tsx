import { Brain, Clapperboard, Undo2 } from "lucide-react";
import { lazy, memo, Suspense } from "react";
import { turnImageUrls } from "../api/client";
import type { Turn } from "../api/types";
import { Badge } from "../ui/Badge";
import { Boundary } from "../ui/Boundary";
import { Fold } from "../ui/Fold";
import { Waiting } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import type { Block, Exchange } from "./fold";
import { Outcome } from "./Outcome";
import { Plan, Steps } from "./Steps";

const Markdown = lazy(() => import("./Markdown"));

interface Props {
  exchange: Exchange;
  undone: boolean;
  latest: boolean;
}

/** One turn: the prompt, the agent's work and how it ended. */
export const ExchangeView = memo(function ExchangeView({ exchange: { turn, blocks, plan }, undone, latest }: Props) {
  const running = turn.status === "running";
  const whole = (
    <article className="space-y-3">
      <PromptBubble turn={turn} />
      {plan.length > 0 && <Plan key={turn.status} entries={plan} running={running} />}
      {blocks.map((block) => (
        <BlockView key={block.key} block={block} running={running} />
      ))}
      {running ? <Activity turn={turn} /> : <Outcome turn={turn} repeatable={!turn.recording || (latest && !undone)} />}
    </article>
  );
  if (!undone) return whole;
  return (
    <div className="rounded-xl border border-dashed text-muted">
      <Fold
        className="px-3 py-2"
        summary={
          <>
            <Undo2 className="size-3.5" />
            <span className="min-w-0 flex-1 truncate">{turn.prompt}</span>
            <Badge>{turn.recording ? "Undone recording" : "Undone"}</Badge>
          </>
        }
      >
        <div className="p-3 pt-1">{whole}</div>
      </Fold>
    </div>
  );
});

function PromptBubble({ turn }: { turn: Turn }) {
  const images = turnImageUrls(useWorkspace().app.id, turn);
  return (
    <div className="flex flex-col items-end gap-1.5 pl-8">
      {turn.recording && (
        <Badge>
          <Clapperboard />
          Model-written recording
        </Badge>
      )}
      {images.length > 0 && (
        <div className="flex flex-wrap justify-end gap-1.5">
          {images.map((url, index) => (
            <a key={url} href={url} target="_blank" rel="noreferrer">
              <img
                src={url}
                alt={`Attachment ${index + 1}`}
                loading="lazy"
                className="size-20 rounded-xl border object-cover"
              />
            </a>
          ))}
        </div>
      )}
      <p className="max-h-72 overflow-y-auto rounded-2xl rounded-br-md bg-accent-soft px-3.5 py-2 whitespace-pre-wrap wrap-anywhere">
        {turn.prompt}
      </p>
    </div>
  );
}

function Activity({ turn }: { turn: Turn }) {
  const { status } = useWorkspace().app.preview;
  if (status === "starting") return <Waiting>Starting the app…</Waiting>;
  return <Waiting>{turn.recording ? "Playing the recording…" : "Working…"}</Waiting>;
}

const BlockView = memo(function BlockView({ block, running }: { block: Block; running: boolean }) {
  switch (block.type) {
    case "text":
      return <Prose text={block.text} />;
    case "steps":
      return <Steps steps={block.steps} running={running} />;
    case "thought":
      return (
        <Fold
          className="text-xs text-muted"
          summary={
            <>
              <Brain className="size-3.5" />
              Thoughts
            </>
          }
        >
          <div className="mt-2 border-l-2 pl-3 text-muted">
            <Prose text={block.text} />
          </div>
        </Fold>
      );
  }
});

function Prose({ text }: { text: string }) {
  const plain = <p className="whitespace-pre-wrap wrap-anywhere">{text}</p>;
  return (
    <Boundary fallback={plain}>
      <Suspense fallback={plain}>
        <Markdown text={text} />
      </Suspense>
    </Boundary>
  );
}
