import { useState } from "react";
import type { Evidence } from "../api/types";
import { BisectButton } from "../journeys/BisectButton";
import { StepList } from "../journeys/StepList";
import { fixPrompt } from "../preview/fault";
import { Disclosure } from "../ui/Disclosure";
import { Output } from "../ui/Output";
import { useWorkspace } from "../workspace/context";
import { FixButton } from "./FixButton";

/** How to see a fault that shows only in use, and what can be done about it. */
export default function FindingEvidence({ summary, evidence }: { summary: string; evidence: Evidence }) {
  const { id } = useWorkspace().app;
  const { steps, symptom, trace, picture } = evidence;
  // A fork does not take the pictures along, and a redaction drops them.
  const [isGone, setIsGone] = useState(false);
  return (
    <div className="space-y-2 pt-2">
      <StepList steps={steps} />
      {picture && !isGone && (
        <img
          src={`/api/v1/apps/${id}/pictures/${picture}`}
          alt="The page after these steps"
          className="max-h-72 rounded-lg border"
          onError={() => setIsGone(true)}
        />
      )}
      {trace && (
        <Disclosure summary="Trace">
          <Output text={trace} className="mt-1.5 max-h-48" />
        </Disclosure>
      )}
      <div className="flex flex-wrap gap-1.5 text-ink">
        <FixButton
          small
          prompt={fixPrompt({ message: summary, trace: `The steps: ${JSON.stringify(steps)}\n${trace}` })}
        />
        <BisectButton small request={{ steps, symptom }} />
      </div>
    </div>
  );
}
