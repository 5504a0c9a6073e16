import { useMutation } from "@tanstack/react-query";
import { Clapperboard, Play } from "lucide-react";
import { createAndOpenApp } from "../apps/open";
import { ensureUser } from "../people/session";
import { Button } from "../ui/Button";

export function TourOffer() {
  const start = useMutation({ mutationFn: () => ensureUser().then(() => createAndOpenApp({ tour: true })) });
  return (
    <section className="flex flex-wrap items-center gap-4 rounded-2xl bg-accent-soft p-4">
      <span className="grid size-10 place-items-center rounded-xl bg-card text-accent max-sm:hidden">
        <Clapperboard className="size-5" />
      </span>
      <div className="flex-1 basis-64">
        <h2 className="font-semibold">See how it works, with no key</h2>
        <p className="text-muted">A model-written recording builds a real app, step by step. Then you undo it.</p>
      </div>
      <Button icon={Play} busy={start.isPending} onClick={() => start.mutate()}>
        Take the tour
      </Button>
    </section>
  );
}
