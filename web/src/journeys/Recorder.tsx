import { Circle } from "lucide-react";
import { useState } from "react";
import { hasCode } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import type { JourneyStep } from "../api/types";
import { writeFile } from "../code/api";
import { EXAMPLE_PASSWORD } from "../picker/messages";
import { type PreviewFrame, usePreviewMessages, usePreviewMode } from "../preview/messages";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Spinner } from "../ui/Spinner";
import { toast } from "../ui/toast";
import { useWorkspace } from "../workspace/context";
import { BisectButton } from "./BisectButton";
import { StepList } from "./StepList";
import { journeyFile, journeyText, withRecorded } from "./steps";

interface Props {
  frame: PreviewFrame;
  /** Where the preview is loading afresh as the recording begins. */
  address: string;
  onDone(): void;
}

/** Lies over the preview while the maker uses the app, and then offers to save the steps. */
export default function Recorder({ frame, address, onDone }: Props) {
  const [steps, setSteps] = useState<JourneyStep[]>([{ open: address }]);
  const [stage, setStage] = useState<"loading" | "recording" | "saving">("loading");

  const turnOn = usePreviewMode(frame, "takeback:recording");
  usePreviewMessages(frame, ({ type, step }) => {
    // A page that has loaded afresh knows nothing of the recording.
    if (type === "takeback:address") turnOn();
    if (type === "takeback:picker-ready" && stage === "loading") setStage("recording");
    if (type === "takeback:step") setSteps((steps) => withRecorded(steps, step));
  });

  if (stage === "saving") return <SaveDialog recorded={steps} onBack={() => setStage("recording")} onDone={onDone} />;
  return (
    <div className="pointer-events-none absolute inset-x-3 bottom-3 mx-auto flex w-fit animate-rise items-center gap-2.5 rounded-xl border bg-card p-1.5 pl-3 shadow-float">
      {stage === "loading" ? <Spinner /> : <Circle className="fill-current text-danger" />}
      <p role="status">{stage === "loading" ? "Waiting for the app…" : `Use the app. Steps so far: ${steps.length}`}</p>
      <Button small className="pointer-events-auto" onClick={onDone}>
        Cancel
      </Button>
      <Button small look="primary" className="pointer-events-auto" onClick={() => setStage("saving")}>
        Finish
      </Button>
    </div>
  );
}

function SaveDialog({ recorded, onBack, onDone }: { recorded: JourneyStep[]; onBack(): void; onDone(): void }) {
  const { id } = useWorkspace().app;
  const [name, setName] = useState("");
  const [expected, setExpected] = useState("");
  const steps = [...recorded, expected.trim() ? { see: expected.trim() } : { no_errors: true }];
  async function save() {
    await writeFile(id, journeyFile(name), journeyText(name.trim(), steps), null).catch((error) => {
      throw hasCode(error, "file_changed") ? new Error("Another journey has that name.") : error;
    });
    toast({ tone: "info", title: "Saved. It is tried after every turn." });
    onDone();
  }
  return (
    <Dialog
      title="Your journey"
      description="It is played in a new browser, on a copy of the app's data."
      onClose={onBack}
    >
      <StepList steps={steps} />
      {recorded.some((step) => step.with === EXAMPLE_PASSWORD) && (
        <Callout tone="info">Your password is not kept. So a journey can sign up, but can't sign in as you.</Callout>
      )}
      <Form action="Save" onSubmit={save} buttons={<BisectButton request={{ steps }} />}>
        <Field label="Text that the page should show now" value={expected} onValue={setExpected} maxLength={200} />
        <Field
          label="Name"
          placeholder="Book a class"
          required
          value={name}
          onValue={setName}
          maxLength={MAX_NAME_CHARS}
        />
      </Form>
    </Dialog>
  );
}
