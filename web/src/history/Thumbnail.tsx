import clsx from "clsx";
import { useState } from "react";
import type { Version } from "../api/types";
import { useWorkspace } from "../workspace/context";

/** How the app looked after a turn. If the checks could not render it there is no picture, and no gap. */
export function Thumbnail({ version, className }: { version: Version; className?: string }) {
  const { id, head, running_turn } = useWorkspace().app;
  const [loaded, setLoaded] = useState(false);
  if (!version.turn_id) return null;
  return (
    <img
      // A missing picture of head is asked for again once a turn has ended, whose checks may have taken it.
      key={loaded || version.sha !== head ? undefined : running_turn}
      src={`/api/v1/apps/${id}/versions/${version.sha}/thumbnail`}
      alt={loaded ? `Version ${version.number}` : ""}
      loading="lazy"
      onLoad={() => setLoaded(true)}
      className={loaded ? clsx("aspect-16/10 rounded-lg border object-cover object-top", className) : "size-0"}
    />
  );
}
