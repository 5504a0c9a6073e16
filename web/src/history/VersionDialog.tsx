import { api, call, forApp } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import type { VersionCard } from "../api/types";
import { openApp } from "../apps/open";
import { DiffDialog } from "../diff/DiffDialog";
import { NameDialog } from "../ui/NameDialog";
import { useWorkspace } from "../workspace/context";
import { labelVersion } from "./cards";
import { versionTitle } from "./timeline";

interface Props {
  kind: "diff" | "name" | "fork";
  card: VersionCard;
  onClose(): void;
}

export function VersionDialog({ kind, card, onClose }: Props) {
  const { app } = useWorkspace();
  const { sha, parent, number } = card;

  async function fork(name: string) {
    openApp(await call(api.POST("/api/v1/apps/{id}/fork", { ...forApp(app.id), body: { sha, name } })));
  }

  switch (kind) {
    case "diff":
      return (
        <DiffDialog
          title={`Version ${number}`}
          description={versionTitle(card)}
          from={parent ?? sha}
          to={sha}
          onClose={onClose}
        />
      );
    case "name":
      return (
        <NameDialog
          title={`Name version ${number}`}
          description="A name makes it easy to find again. Leave it empty to remove the name."
          action="Save name"
          initial={card.name ?? ""}
          onSubmit={(name) => labelVersion(app.id, sha, { name })}
          onClose={onClose}
        />
      );
    case "fork":
      return (
        <NameDialog
          title={`Fork version ${number}`}
          description="The new app starts with this version's history, chat and data. This app does not change."
          action="Fork"
          initial={[...`Fork of ${app.name}`].slice(0, MAX_NAME_CHARS).join("")}
          required
          onSubmit={fork}
          onClose={onClose}
        />
      );
  }
}
