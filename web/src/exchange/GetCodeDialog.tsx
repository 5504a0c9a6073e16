import { useQuery } from "@tanstack/react-query";
import { Check, Copy, Download } from "lucide-react";
import { useRef, useState } from "react";
import { IconButton } from "../ui/Button";
import { Problem } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { useWorkspace } from "../workspace/context";
import { RemoteSection, remoteQuery } from "./RemoteSection";

export default function GetCodeDialog({ onClose }: { onClose(): void }) {
  const { app } = useWorkspace();
  const remote = useQuery(remoteQuery(app.id));
  return (
    <Dialog
      title="Get the code"
      description="It is an ordinary project that runs anywhere. Its .env files and data stay here."
      onClose={onClose}
    >
      <CloneCommand command={cloneCommand(app.id, app.name)} />
      <a download href={`/api/v1/apps/${app.id}/source.zip`} className="link inline-flex items-center gap-1.5 py-1">
        <Download />
        Download this version as a zip
      </a>
      <Problem>{remote.error?.message}</Problem>
      {remote.data && <RemoteSection remote={remote.data.remote ?? null} />}
    </Dialog>
  );
}

function cloneCommand(id: string, name: string): string {
  // Browsers resolve every name below localhost. Git may not.
  const host = location.host.replace(/^.*\.localhost(?=:|$)/, "localhost");
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["app"];
  return `git clone ${location.protocol}//x@${host}/git/${id}.git ${words.join("-")}`;
}

function CloneCommand({ command }: { command: string }) {
  const [copied, setCopied] = useState(false);
  const text = useRef<HTMLElement>(null);

  async function copy() {
    // Over plain HTTP there is no clipboard to write to, so the command is left selected.
    if (text.current) getSelection()?.selectAllChildren(text.current);
    await navigator.clipboard?.writeText(command).then(
      () => setCopied(true),
      () => {},
    );
  }

  return (
    <section className="space-y-1">
      <h3 className="font-medium">Clone it with git</h3>
      <div className="flex items-center gap-2 rounded-lg bg-well py-1.5 pr-1.5 pl-3">
        <code ref={text} className="min-w-0 flex-1 text-xs wrap-anywhere">
          {command}
        </code>
        <IconButton icon={copied ? Check : Copy} label={copied ? "Copied" : "Copy the command"} onClick={copy} />
      </div>
      <p className="text-xs text-muted">
        The password is the token in your sign-in link. Commits that you push back become versions.
      </p>
    </section>
  );
}
