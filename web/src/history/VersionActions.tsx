import { useMutation } from "@tanstack/react-query";
import { Bookmark, Eraser, FileDiff, GitFork, RotateCcw, Tag } from "lucide-react";
import { useState } from "react";
import { api, call, forApp } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import { refreshApp } from "../api/queries";
import type { Version, VersionLabel } from "../api/types";
import { openApp } from "../apps/open";
import { DiffDialog } from "../diff/DiffDialog";
import { IconButton } from "../ui/Button";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu";
import { NameDialog } from "../ui/NameDialog";
import { useWorkspace } from "../workspace/context";
import { type Place, versionTitle } from "./timeline";
import { useMove } from "./useMove";

export function VersionActions({ version, place }: { version: Version; place: Place }) {
  const { app } = useWorkspace();
  const move = useMove();
  const [dialog, setDialog] = useState<"diff" | "name" | "fork" | null>(null);
  const close = () => setDialog(null);
  const { sha, parent, number, bookmarked } = version;
  const running = Boolean(app.running_turn);
  const goThere = () => move({ kind: "revert", sha });

  async function label(body: VersionLabel) {
    await call(api.PATCH("/api/v1/apps/{id}/versions/{sha}", { params: { path: { id: app.id, sha } }, body }));
    await refreshApp(app.id);
  }
  const bookmark = useMutation({ mutationFn: () => label({ bookmarked: !bookmarked }) });

  async function fork(name: string) {
    openApp(await call(api.POST("/api/v1/apps/{id}/fork", { ...forApp(app.id), body: { sha, name } })));
  }

  return (
    <div className="-my-1 flex">
      {place !== "head" && (
        <IconButton icon={RotateCcw} label={`Go to version ${number}`} disabled={running} onClick={goThere} />
      )}
      <Menu label={`Actions for version ${number}`}>
        <MenuItem icon={RotateCcw} disabled={running || place === "head"} onSelect={goThere}>
          Go back to this version
        </MenuItem>
        {parent && (place === "head" || place === "behind") && (
          <MenuItem icon={Eraser} disabled={running} onSelect={() => move({ kind: "take-back", sha })}>
            Take back only this change
          </MenuItem>
        )}
        <MenuItem icon={GitFork} onSelect={() => setDialog("fork")}>
          Fork into a new app
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={Tag} onSelect={() => setDialog("name")}>
          Name this version
        </MenuItem>
        <MenuItem icon={Bookmark} onSelect={() => bookmark.mutate()}>
          {bookmarked ? "Remove bookmark" : "Bookmark"}
        </MenuItem>
        {parent && (
          <MenuItem icon={FileDiff} onSelect={() => setDialog("diff")}>
            See what changed
          </MenuItem>
        )}
      </Menu>
      {dialog === "diff" && parent && (
        <DiffDialog
          title={`Version ${number}`}
          description={versionTitle(version)}
          from={parent}
          to={sha}
          onClose={close}
        />
      )}
      {dialog === "name" && (
        <NameDialog
          title={`Name version ${number}`}
          description="A name makes it easy to find again. Leave it empty to remove the name."
          action="Save name"
          initial={version.name ?? ""}
          onSubmit={(name) => label({ name })}
          onClose={close}
        />
      )}
      {dialog === "fork" && (
        <NameDialog
          title={`Fork version ${number}`}
          description="The new app starts with this version's history, chat and data. This app does not change."
          action="Fork"
          initial={[...`Fork of ${app.name}`].slice(0, MAX_NAME_CHARS).join("")}
          required
          onSubmit={fork}
          onClose={close}
        />
      )}
    </div>
  );
}
