import { useMutation, useQuery } from "@tanstack/react-query";
import { Bookmark, Save, SearchIcon, X } from "lucide-react";
import { lazy, useState } from "react";
import { api, call, forApp } from "../api/client";
import { MAX_SEARCH_CHARS } from "../api/limits";
import { refreshApp } from "../api/refresh";
import { count } from "../lib/format";
import { IconButton } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Lazy } from "../ui/Lazy";
import { toast } from "../ui/toast";
import { useWorkspace } from "../workspace/context";
import { type Search, searchQuery } from "./cards";
import { OpenVersionContext, useVersionAction } from "./intent";
import { VersionDialog, VersionDiff } from "./VersionDialog";
import { VersionList } from "./VersionList";

const VersionRunDialog = lazy(() => import("./runs/VersionRunDialog"));

export default function HistoryPanel() {
  const { app, timeline, access } = useWorkspace();
  const total = timeline.parents.length;
  const [action, open] = useVersionAction(total);
  const close = () => open(undefined);
  const [search, setSearch] = useState<Search>({ text: "", labelled: false });
  const searching = search.labelled || search.text.trim() !== "";
  const results = useQuery({ ...searchQuery(app.id, search, total), enabled: searching });
  const found = searching ? results.data : undefined;

  return (
    <OpenVersionContext value={open}>
      <div className="shrink-0 space-y-1 px-2.5 pb-2">
        <div className="flex h-10 items-center gap-2 pl-2.5">
          <h2 className="font-semibold">History</h2>
          <p aria-live={searching ? "polite" : "off"} className="min-w-0 flex-1 truncate text-xs text-muted">
            {found ? `${found.length.toLocaleString("en")} found` : count(total, "version")}
          </p>
          {access !== "view" && <SaveButton />}
        </div>
        <SearchBox search={search} onChange={setSearch} />
        <ErrorCallout>{results.error?.message}</ErrorCallout>
        {action?.kind === "pick" && (
          <div className="mt-2 flex items-center rounded-xl bg-accent-soft py-1 pr-1 pl-3 text-xs">
            <p role="status" className="flex-1">
              Choose a version to compare with version {action.number}.
            </p>
            <IconButton icon={X} label="Cancel comparing" onClick={close} />
          </div>
        )}
      </div>
      <VersionList
        // Each search starts at its top, and the whole history at head.
        key={found ? "found" : "all"}
        found={found}
        picked={action?.kind === "pick" ? action.number : undefined}
      >
        <p className="px-2.5 pt-3 text-xs text-muted empty:hidden">{emptyListHint(search, total, found)}</p>
      </VersionList>
      {action && "card" in action && <VersionDialog {...action} onClose={close} />}
      {action?.kind === "diff" && <VersionDiff number={action.number} onClose={close} />}
      <Lazy>
        {action?.kind === "run" && access !== "view" && <VersionRunDialog numbers={action.numbers} onClose={close} />}
      </Lazy>
    </OpenVersionContext>
  );
}

function emptyListHint({ text, labelled }: Search, total: number, found?: number[]): string {
  if (!found) {
    return total > 1 ? "" : "Each change adds a version here. You can go back to any of them, and none is ever lost.";
  }
  if (found.length > 0) return "";
  if (!text.trim()) return "No version has a name or a bookmark yet. A version's menu gives it one.";
  return `No ${labelled ? "named or bookmarked " : ""}version has those words in its prompt or name. Try fewer.`;
}

function SearchBox({ search, onChange }: { search: Search; onChange(search: Search): void }) {
  return (
    <search className="relative flex items-center gap-1">
      <SearchIcon className="pointer-events-none absolute left-2.5 size-3.5 text-muted" />
      <input
        type="search"
        aria-label="Search versions"
        placeholder="Search versions"
        maxLength={MAX_SEARCH_CHARS}
        value={search.text}
        onChange={(event) => onChange({ ...search, text: event.target.value })}
        className="field h-8 min-w-0 pr-2 pl-8 pointer-coarse:h-9"
      />
      <IconButton
        icon={Bookmark}
        label="Only named and bookmarked versions"
        aria-pressed={search.labelled}
        className="aria-pressed:*:fill-current aria-pressed:*:text-accent"
        onClick={() => onChange({ ...search, labelled: !search.labelled })}
      />
    </search>
  );
}

function SaveButton() {
  const { app } = useWorkspace();
  const save = useMutation({
    mutationFn: () => call(api.POST("/api/v1/apps/{id}/versions", { ...forApp(app.id), body: {} })),
    onSuccess({ created, left_out }) {
      toast({ tone: "info", title: created ? "Saved as a new version." : "Everything is saved already." });
      if (left_out.length > 0) {
        const title = `${count(left_out.length, "file")} stayed in the app, outside any version`;
        toast({ tone: "warn", title, details: left_out.map(({ path, reason }) => `${path}: ${reason}`) });
      }
      return refreshApp(app.id);
    },
  });
  return (
    <IconButton
      icon={Save}
      label="Save a version now"
      disabled={Boolean(app.running_turn) || save.isPending}
      onClick={() => save.mutate()}
    />
  );
}
