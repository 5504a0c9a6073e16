import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { ChevronDown, ChevronUp, Maximize2, Minimize2 } from "lucide-react";
import { useCallback, useState } from "react";
import { browserQuery } from "../api/queries";
import { IconButton } from "../ui/Button";
import { useWorkspace } from "../workspace/context";

/** What the agent sees in its own browser, over a corner of the preview. Render it only during a turn. */
export function AgentBrowser() {
  const { id } = useWorkspace().app;
  const browser = useQuery(browserQuery(id)).data;
  const [size, setSize] = useState<"folded" | "small" | "large">("small");
  if (!browser?.open) return null;

  const large = size === "large";
  const folded = size === "folded";
  return (
    <section
      className={clsx(
        "absolute right-3 bottom-3 flex max-h-[calc(100%-1.5rem)] animate-rise flex-col overflow-hidden rounded-xl border bg-card shadow-float",
        large ? "left-3" : "w-64 xl:w-80",
      )}
    >
      <div className="flex items-center py-0.5 pr-1 pl-3 text-xs">
        <span className="mr-2 size-2 animate-pulse rounded-full bg-accent" />
        <h2 className="flex-1 font-medium">The agent's browser</h2>
        <IconButton
          icon={large ? Minimize2 : Maximize2}
          label={large ? "Make it smaller" : "Make it larger"}
          onClick={() => setSize(large ? "small" : "large")}
        />
        <IconButton
          icon={folded ? ChevronUp : ChevronDown}
          label={folded ? "Show it" : "Hide it"}
          onClick={() => setSize(folded ? "small" : "folded")}
        />
      </div>
      {!folded && <Screen url={`/api/v1/apps/${id}/browser/screen`} />}
    </section>
  );
}

function Screen({ url }: { url: string }) {
  // A removed image goes on reading its endless stream, unless its `src` is removed too.
  const watch = useCallback(
    (image: HTMLImageElement) => {
      image.src = url;
      return () => image.removeAttribute("src");
    },
    [url],
  );
  return (
    <img
      ref={watch}
      alt="The page that the agent has open"
      className="min-h-0 w-full border-t bg-well object-contain"
    />
  );
}
