import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { Globe } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useWorkspace } from "../workspace/context";
import { AsPublishedCopy } from "./AsPublishedCopy";
import { CopyTablesButton } from "./copy/CopyTablesButton";
import { siteQuery } from "./site";

/** Lets the maker switch its children between the preview's data and the published copy's, if there is one. */
export function DataSourceSwitch({ children }: { children: ReactNode }) {
  const { app } = useWorkspace();
  const publishedCopy = useQuery(siteQuery(app.id)).data?.live_side;
  const [isPublishedCopy, setIsPublishedCopy] = useState(false);
  const choice = (label: string, live: boolean) => (
    <button
      type="button"
      aria-pressed={isPublishedCopy === live}
      onClick={() => setIsPublishedCopy(live)}
      className="h-7 rounded-md px-2.5 font-medium text-muted transition hover:text-ink aria-pressed:bg-card aria-pressed:text-ink aria-pressed:shadow-card"
    >
      {label}
    </button>
  );
  return (
    <>
      {publishedCopy && (
        <div
          className={clsx(
            "flex flex-wrap items-center gap-x-3 gap-y-1 border-b px-2 py-1.5",
            isPublishedCopy && "bg-warn-soft",
          )}
        >
          <div className="flex rounded-lg bg-well p-0.5">
            {choice("Preview data", false)}
            {choice("Live data", true)}
          </div>
          {isPublishedCopy ? (
            <p role="status" className="flex items-center gap-1.5 px-1">
              <Globe className="text-warn" />
              This is the published app. Changes reach its visitors at once.
            </p>
          ) : (
            <CopyTablesButton publishedCopy={publishedCopy} />
          )}
        </div>
      )}
      {publishedCopy && isPublishedCopy ? <AsPublishedCopy id={publishedCopy}>{children}</AsPublishedCopy> : children}
    </>
  );
}
