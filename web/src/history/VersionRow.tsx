import clsx from "clsx";
import { Bookmark } from "lucide-react";
import { memo } from "react";
import type { Version } from "../api/types";
import { Badge } from "../ui/Badge";
import { TimeAgo } from "../ui/TimeAgo";
import { Thumbnail } from "./Thumbnail";
import { type Place, versionTitle } from "./timeline";
import { VersionActions } from "./VersionActions";

const places: Record<Place, { label?: string; dot: string }> = {
  head: { label: "Current", dot: "left-3 border-accent bg-accent ring-4 ring-accent/20" },
  behind: { dot: "left-3 border-accent bg-page" },
  ahead: { label: "Undone", dot: "left-3 border-muted bg-page" },
  aside: { label: "Set aside", dot: "left-7 border-dotted border-muted bg-page" },
};

const kinds: Partial<Record<Version["kind"], string>> = { edit: "By hand", take_back: "Take-back" };

export const VersionRow = memo(function VersionRow({ version, place }: { version: Version; place: Place }) {
  const { label, dot } = places[place];
  const kind = kinds[version.kind];
  return (
    <li
      aria-current={place === "head" || undefined}
      className={clsx(
        "group relative rounded-xl py-2 pr-1.5",
        place === "aside" ? "pl-12" : "pl-8",
        place === "head" ? "bg-card shadow-card ring-1 ring-line" : "hover:bg-well/60",
      )}
    >
      <span className="absolute inset-y-0 left-4 w-0.5 bg-line group-first:top-4 group-last:bottom-[calc(100%-1rem)]" />
      <span className={clsx("absolute top-3.5 size-2.5 rounded-full border-2", dot)} />
      <div className="flex items-start">
        <p
          className={clsx(
            "line-clamp-2 min-w-0 flex-1 wrap-anywhere",
            place === "head" && "font-medium",
            (place === "ahead" || place === "aside") && "text-muted",
          )}
        >
          {version.bookmarked && (
            <Bookmark
              role="img"
              aria-label="Bookmarked"
              className="mr-1 mb-0.5 inline size-3.5 fill-current text-accent"
            />
          )}
          {versionTitle(version)}
        </p>
        <VersionActions version={version} place={place} />
      </div>
      <p className="text-xs text-muted">
        Version {version.number} · <TimeAgo time={version.created_at} />
      </p>
      {(label || kind) && (
        <p className="flex flex-wrap gap-1 pt-1">
          {label && <Badge accent={place === "head"}>{label}</Badge>}
          {kind && <Badge>{kind}</Badge>}
        </p>
      )}
      <Thumbnail
        version={version}
        className={clsx("mt-1.5 w-32", (place === "ahead" || place === "aside") && "opacity-60")}
      />
    </li>
  );
});
