import { useMutation } from "@tanstack/react-query";
import { CloudUpload } from "lucide-react";
import { useState } from "react";
import { api, call, forApp } from "../api/client";
import { refresh } from "../api/refresh";
import { routeQuery } from "../api/routeQuery";
import type { components } from "../api/schema.gen";
import { Button } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Checkbox } from "../ui/Checkbox";
import { ConfirmButton } from "../ui/ConfirmButton";
import { DialogActions } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { TimeAgo } from "../ui/TimeAgo";
import { useWorkspace } from "../workspace/context";

type Remote = components["schemas"]["Remote"];

export const remoteQuery = (id: string) => routeQuery("/api/v1/apps/{id}/remote", { path: { id } });

export function RemoteSection({ remote }: { remote: Remote | null }) {
  const { app } = useWorkspace();
  const [url, setUrl] = useState(remote?.url ?? "");
  const [branch, setBranch] = useState(remote?.branch ?? "");
  const [token, setToken] = useState("");
  const [eachTurn, setEachTurn] = useState(remote?.each_turn ?? true);
  const [squash, setSquash] = useState(remote?.squash ?? false);
  const onSettled = () => refresh("remote", app.id);

  const push = useMutation({
    async mutationFn() {
      const body = { url, branch, token: token || undefined, each_turn: eachTurn, squash };
      const saved = await call(api.PUT("/api/v1/apps/{id}/remote", { ...forApp(app.id), body }));
      setUrl(saved.remote?.url ?? url);
      setToken("");
      await call(api.POST("/api/v1/apps/{id}/remote/push", forApp(app.id)));
    },
    onSettled,
    meta: { quiet: true },
  });
  async function disconnect() {
    await call(api.DELETE("/api/v1/apps/{id}/remote", forApp(app.id)));
    setUrl("");
    push.reset();
    await onSettled();
  }
  const last = push.isPending ? null : remote?.last_push;

  return (
    <form
      className="space-y-3 border-t pt-4"
      onSubmit={(event) => {
        event.preventDefault();
        push.mutate();
      }}
    >
      <h3 className="font-semibold">Push to GitHub or another host</h3>
      <div className="grid grid-cols-[1fr_5.5rem] gap-2">
        <Field
          label="Repository"
          placeholder="https://github.com/you/empty-repo"
          inputMode="url"
          value={url}
          onValue={setUrl}
          required
        />
        <Field label="Branch" placeholder="main" value={branch} onValue={setBranch} />
      </div>
      <Field
        label="Access token"
        type="password"
        placeholder={remote?.has_token ? "Saved. Type to replace it." : undefined}
        hint="It needs write access. The agent never sees it."
        value={token}
        onValue={setToken}
      />
      <div className="*:py-1">
        <Checkbox label="Push after every change" checked={eachTurn} onChange={setEachTurn} />
        <Checkbox label="One commit for each push, without my prompts" checked={squash} onChange={setSquash} />
      </div>
      <ErrorCallout>{push.error?.message ?? last?.error}</ErrorCallout>
      <p role="status" className="text-muted empty:hidden">
        {last?.commit && (
          <>
            Last pushed <TimeAgo time={last.at} />.{" "}
            {last.version === app.head ? "It has this version." : "The app has changed since."}
          </>
        )}
      </p>
      <DialogActions>
        {remote && (
          <ConfirmButton
            question={{
              title: "Disconnect this repository?",
              description: `What was pushed stays there.${remote.has_token ? " The saved access token is deleted, and can't be brought back." : ""}`,
              action: "Disconnect it",
              onConfirm: disconnect,
            }}
          >
            Disconnect
          </ConfirmButton>
        )}
        <Button type="submit" look="primary" icon={CloudUpload} busy={push.isPending}>
          Save and push
        </Button>
      </DialogActions>
    </form>
  );
}
