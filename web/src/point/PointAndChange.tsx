import { MousePointerClick } from "lucide-react";
import { type CSSProperties, useEffect } from "react";
import type { Picked } from "../picker/messages";
import type { PreviewFrame } from "../preview/messages";
import { Button } from "../ui/Button";
import { Spinner } from "../ui/Spinner";
import { PickCard } from "./PickCard";
import { usePicker } from "./usePicker";

/** Lies over the preview while the maker picks an element and decides what to do with it. */
export default function PointAndChange({ frame, onDone }: { frame: PreviewFrame; onDone(): void }) {
  const { ready, pick } = usePicker(frame, onDone);

  useEffect(() => {
    const onKeyDown = ({ key, defaultPrevented }: KeyboardEvent) => key === "Escape" && !defaultPrevented && onDone();
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [onDone]);

  if (pick) {
    const { above, before } = placement(pick.element.anchor);
    // The spacers shrink, so the card sits next to the element if it fits there, and stays on screen if it does not.
    return (
      <div className="pointer-events-none absolute inset-2 flex flex-col" style={above ? UPWARDS : undefined}>
        <div className="shrink-1000" style={{ flexBasis: `calc(${before * 100}% + 0.25rem)` }} />
        <div className="flex min-h-0">
          <div className="shrink-1000" style={{ flexBasis: `calc(${pick.element.anchor.middle * 100}% - 11rem)` }} />
          <PickCard key={pick.id} pick={pick} onDone={onDone} />
        </div>
      </div>
    );
  }
  return (
    <div className="pointer-events-none absolute inset-x-3 bottom-3 mx-auto flex w-fit animate-rise items-center gap-2.5 rounded-xl border bg-card p-1.5 pl-3 shadow-float">
      {ready ? <MousePointerClick className="text-accent" /> : <Spinner />}
      <p role="status">
        {ready ? "Pick what you want to change." : "Waiting for the app…"}
        {ready && <span className="text-muted pointer-coarse:hidden"> Arrow keys and Enter work too.</span>}
      </p>
      <Button small className="pointer-events-auto" onClick={onDone}>
        Cancel
      </Button>
    </div>
  );
}

const UPWARDS: CSSProperties = { flexDirection: "column-reverse" };

/** Puts the card on the side of the element with more room. `before` is its distance from the edge, from 0 to 1. */
function placement({ top, bottom }: Picked["anchor"]) {
  const above = top > 1 - bottom;
  return { above, before: above ? 1 - top : bottom };
}
