import type { JourneyStep } from "../api/types";
import { describeStep } from "./steps";

export function StepList({ steps }: { steps: JourneyStep[] }) {
  return (
    <ol aria-label="Steps" className="list-decimal space-y-0.5 pl-6 text-muted wrap-anywhere">
      {steps.map((step, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two steps can be the same, and they never reorder
        <li key={index}>{describeStep(step)}</li>
      ))}
    </ol>
  );
}
