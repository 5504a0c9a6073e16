import clsx from "clsx";
import type { VersionCard } from "../api/types";

/** How the app looked when the checks last opened this version. */
export function Thumbnail({ appId, card, className }: { appId: string; card: VersionCard; className?: string }) {
  if (!card.has_thumbnail) return null;
  return (
    <img
      src={`/api/v1/apps/${appId}/versions/${card.sha}/thumbnail`}
      alt={`Version ${card.number}`}
      decoding="async"
      className={clsx("aspect-16/10 shrink-0 rounded-md border bg-well object-cover object-top", className)}
    />
  );
}
