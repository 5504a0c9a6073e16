import { useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import { api, call, forApp } from "../api/client";
import { routeQuery } from "../api/routeQuery";
import type { Severity } from "../api/types";
import { FixButton } from "../chat/FixButton";
import { fixPrompt } from "../preview/fault";
import { Callout } from "../ui/Callout";
import { Message } from "../ui/Message";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";

const labels: Record<Severity, string> = { high: "Serious", medium: "Worth a look", low: "If you meant it" };
const ASK = "the review before publishing found the problems below. Keep what is meant to be public working.";

/** What head leaves open, and its journeys that fail. It warns, and never holds a publish up. */
export function ReviewBeforePublishing({ onFixing }: { onFixing(): void }) {
  const { id, head } = useWorkspace().app;
  const review = useQuery({
    queryKey: ["/api/v1/apps/{id}/review", { path: { id } }, head],
    queryFn: ({ signal }) => call(api.POST("/api/v1/apps/{id}/review", { ...forApp(id), body: { sha: head }, signal })),
    staleTime: "static",
    retry: false,
  });
  const journeys = useQuery(routeQuery("/api/v1/apps/{id}/journeys", { path: { id } })).data?.journeys ?? [];
  const problems = [
    ...(review.data?.findings ?? []),
    ...journeys
      .filter(({ marks }) => marks.at(-1)?.passed === false)
      .map(({ name }) => ({ severity: "medium" as const, message: `The journey “${name}” does not work.` })),
  ];
  const gaps = review.error ? [`The app could not be reviewed. ${review.error.message}`] : (review.data?.gaps ?? []);
  return (
    <section aria-label="Review" className="space-y-2">
      {review.isPending && <Loading>Looking for data and keys that are open to anyone…</Loading>}
      {review.data && problems.length === 0 && (
        <p className="flex items-center gap-2 text-muted">
          <ShieldCheck className="text-accent" />
          The review found no open data or keys.
        </p>
      )}
      {problems.length > 0 && (
        <Callout tone={problems.some(({ severity }) => severity === "high") ? "danger" : "warn"}>
          <p className="font-medium">Before you publish</p>
          <ul className="max-h-48 space-y-1 overflow-y-auto">
            {problems.map(({ severity, message }) => (
              <li key={message}>
                <span className="font-medium">{labels[severity]}:</span> {message}
              </li>
            ))}
          </ul>
          <FixButton
            small
            prompt={fixPrompt({ message: ASK, trace: problems.map(({ message }) => message).join("\n") })}
            onSent={onFixing}
          />
        </Callout>
      )}
      {gaps.map((gap) => (
        <p key={gap} className="text-xs text-muted wrap-anywhere">
          <Message text={gap} />
        </p>
      ))}
    </section>
  );
}
