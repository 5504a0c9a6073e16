import type { Bisect, NewBisect, VersionCard } from "../api/types";
import { fixPrompt as withTrace } from "../preview/fault";

/** Asks the agent to mend what a bisect has found. `culprit` is the version that broke it, if one did. */
export function fixPrompt({ journey, steps }: NewBisect, { runs }: Bisect, culprit?: VersionCard): string {
  const failure = (runs.find(({ sha }) => sha === culprit?.sha) ?? runs[0])?.failure;
  const what = journey ?? "a flow that I tried";
  const message = culprit
    ? `${what} stopped working in version ${culprit.number}. Keep what that version was for.`
    : `${what} does not work.`;
  const evidence = [
    culprit && `It worked in ${culprit.parent}, and fails in ${culprit.sha}.`,
    steps && `The steps: ${JSON.stringify(steps)}`,
    failure?.summary,
    failure?.detail,
  ];
  return withTrace({ message, trace: evidence.filter(Boolean).join("\n") });
}
