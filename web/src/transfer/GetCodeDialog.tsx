import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { Link } from "wouter";
import { useMe } from "../people/me";
import { SignInFirst } from "../people/SignInFirst";
import { ErrorCallout } from "../ui/Callout";
import { Copyable } from "../ui/Copyable";
import { Dialog } from "../ui/Dialog";
import { useWorkspace } from "../workspace/context";
import { RemoteSection, remoteQuery } from "./RemoteSection";

export default function GetCodeDialog({ onClose }: { onClose(): void }) {
  const { app, access } = useWorkspace();
  const isAnonymous = useMe().role === "guest";
  const remote = useQuery({ ...remoteQuery(app.id), enabled: access === "own" && !isAnonymous });
  return (
    <Dialog
      title="Get the code"
      description="It is an ordinary project that runs anywhere. Its .env files and data stay here."
      onClose={onClose}
    >
      {isAnonymous ? <SignInFirst to="clone it with git" /> : <CloneCommand />}
      <a download href={`/api/v1/apps/${app.id}/source.zip`} className="link inline-flex items-center gap-1.5 py-1">
        <Download />
        Download this version as a zip
      </a>
      <ErrorCallout>{remote.error?.message}</ErrorCallout>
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

function CloneCommand() {
  const { app, access } = useWorkspace();
  return (
    <section className="space-y-1">
      <h3 className="font-medium">Clone it with git</h3>
      <Copyable text={cloneCommand(app.id, app.name)} what="command" />
      <p className="text-xs text-muted">
        The password is a token: the one in your sign-in link, or a new one from{" "}
        <Link href="/settings/account" className="link">
          your account
        </Link>
        .{access !== "view" && " Commits that you push back become versions."}
      </p>
    </section>
  );
}
