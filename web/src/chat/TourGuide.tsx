import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { Spinner } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { playTourStep } from "./turns";

/** Leads through the recorded tour. Its steps play only from here, never from the prompt box. */
export function TourGuide({ onPlay }: { onPlay(): void }) {
  const { app, timeline } = useWorkspace();
  const play = useMutation({ mutationFn: () => playTourStep(app.id), onMutate: onPlay });
  if (!app.tour || app.running_turn) return null;
  const { played, total, next_prompt } = app.tour;
  if (!next_prompt && played < total) return null;

  return (
    <section className="animate-rise space-y-2 rounded-2xl bg-accent-soft p-3">
      <h2 className="flex justify-between text-xs font-semibold text-accent">
        <span>Tour · a model-written recording</span>
        <span>
          {played} of {total}
        </span>
      </h2>
      <p>{advice(played, total, timeline.canRedo)}</p>
      {next_prompt && (
        <button
          type="button"
          disabled={play.isPending}
          onClick={() => play.mutate()}
          className="flex w-full items-center gap-2.5 rounded-xl border bg-card p-2 text-left font-medium transition hover:border-accent"
        >
          <span className="grid size-8 shrink-0 place-items-center rounded-lg bg-accent text-on-accent">
            {play.isPending ? <Spinner /> : <Play />}
          </span>
          <span>Play “{next_prompt}”</span>
        </button>
      )}
    </section>
  );
}

function advice(played: number, total: number, canRedo: boolean): string {
  if (canRedo) return "Taken back, with no model call. Redo brings it forward again, or play on:";
  if (played === total) return "Liked it better before? Press Undo, at the top, and the earlier app is back at once.";
  if (played > 1) return "Press Undo to take that back, or play on:";
  return played === 1 ? "The app is real, so try it in the preview. Then play the next step:" : "Play the first step:";
}
