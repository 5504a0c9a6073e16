import { useState } from "react";
import { Button } from "../ui/Button";
import { DialogActions } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { useWorkspace } from "../workspace/context";
import type { Orders, Site } from "./site";

/** What the maker has changed and not yet saved. */
interface Draft {
  name?: string;
  locked?: boolean;
  password?: string;
}

export function PublishForm({ site, busy, orders }: { site: Site; busy: boolean; orders: Orders }) {
  const { app, timeline } = useWorkspace();
  const [draft, setDraft] = useState<Draft>({});
  const [seed, setSeed] = useState({ copy_data: false, copy_secrets: true });
  const { name = site.name, locked = site.has_password, password = "" } = draft;
  const edit = (change: Draft) => setDraft({ ...draft, ...change });

  const settings = { name, password: locked ? password || undefined : "" };
  const isEdited = name !== site.name || locked !== site.has_password || (locked && password !== "");
  const isFirstServer = site.head_has_server && !site.live_side;
  const isHeadLive = site.releases.some(({ number, sha }) => number === site.live && sha === app.head);
  const running = orders.isPending && orders.order?.kind;

  function submit(onlySettings: boolean) {
    const body = { ...settings, ...(isFirstServer && seed), sha: app.head };
    orders.give(onlySettings ? { kind: "update", body: settings } : { kind: "publish", body }, {
      onSuccess: () => setDraft({}),
    });
  }

  return (
    <form
      className="space-y-3"
      onSubmit={(event) => {
        event.preventDefault();
        submit(event.nativeEvent.submitter?.getAttribute("name") === "settings");
      }}
    >
      <Field
        label="Address"
        value={name}
        onValue={(text) => edit({ name: text.toLowerCase().replaceAll(" ", "-") })}
        required
        maxLength={63}
        hint={
          (name !== site.name || !site.live) && (
            <span className="wrap-anywhere">
              {site.url.replace(`//${site.name}.`, () => `//${name}.`)}
              {site.live && " The old address will no longer work."}
            </span>
          )
        }
      />
      <Checkbox label="Ask visitors for a password" checked={locked} onChange={(locked) => edit({ locked })} />
      {locked && (
        <Field
          label={site.has_password ? "New password" : "Password"}
          type="password"
          autoComplete="new-password"
          value={password}
          onValue={(password) => edit({ password })}
          required={!site.has_password}
          hint={site.has_password && "Leave it empty to keep the one that is set."}
        />
      )}
      {isFirstServer && (
        <fieldset className="space-y-2 rounded-xl bg-well p-3 *:first:float-left *:not-first:clear-left">
          <legend className="text-muted">The published app has data and secrets of its own. Start it with:</legend>
          <Checkbox
            label="A copy of the preview's data"
            checked={seed.copy_data}
            onChange={(copy_data) => setSeed({ ...seed, copy_data })}
          />
          <Checkbox
            label="A copy of the preview's secrets"
            checked={seed.copy_secrets}
            onChange={(copy_secrets) => setSeed({ ...seed, copy_secrets })}
          />
        </fieldset>
      )}
      <DialogActions>
        {site.live && isEdited && (
          <Button
            type="submit"
            name="settings"
            look={isHeadLive ? "primary" : "outline"}
            disabled={busy}
            busy={running === "update"}
          >
            Save changes
          </Button>
        )}
        <Button type="submit" look={isHeadLive ? "outline" : "primary"} disabled={busy} busy={running === "publish"}>
          Publish version {timeline.head}
          {isHeadLive && " again"}
        </Button>
      </DialogActions>
    </form>
  );
}

function Checkbox({ label, checked, onChange }: { label: string; checked: boolean; onChange(on: boolean): void }) {
  return (
    <label className="flex items-center gap-2">
      <input
        type="checkbox"
        className="size-4 accent-accent"
        checked={checked}
        onChange={(event) => onChange(event.target.checked)}
      />
      {label}
    </label>
  );
}
