import { type ReactNode, useState } from "react";
import { Button } from "../ui/Button";
import { Checkbox } from "../ui/Checkbox";
import { DialogActions } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { useWorkspace } from "../workspace/context";
import { type Seed, StartingData } from "./StartingData";
import type { DataChoice, Site, SiteAction, SiteActions } from "./site";

/** What the maker has changed and not yet saved. */
interface Draft {
  name?: string;
  locked?: boolean;
  password?: string;
}

const FORM = "publish-form";

/** The props of a button that makes a release live. It submits the form, so that what is on screen applies. */
export function activateReleaseProps(release: number, choice?: DataChoice) {
  return { type: "submit", form: FORM, "data-release": release, "data-choice": choice } as const;
}

/** The address and password of an unfinished action. They refill the form if the dialog was closed before it ended. */
function unsavedIn({ action, error, isPending }: SiteActions): Draft {
  if (!action || action.kind === "unpublish" || !(error || isPending)) return {};
  const { name, password } = action.body;
  return { name: name ?? undefined, locked: password !== "", password: password ?? undefined };
}

interface Props {
  site: Site;
  busy: boolean;
  actions: SiteActions;
  /** Shown just above the buttons. */
  children: ReactNode;
}

export function PublishForm({ site, busy, actions, children }: Props) {
  const { app, timeline } = useWorkspace();
  const [draft, setDraft] = useState(() => unsavedIn(actions));
  const [seed, setSeed] = useState<Seed>({ copy_data: true, copy_secrets: true });
  const { name = site.name, locked = site.has_password, password = "" } = draft;
  const edit = (change: Draft) => setDraft({ ...draft, ...change });

  const settings = { name, password: locked ? password || undefined : "" };
  const isEdited = name !== site.name || locked !== site.has_password || (locked && password !== "");
  const isFirstServer = site.head_has_server && !site.live_side;
  const isHeadLive = site.releases.some(({ number, sha }) => number === site.live && sha === app.head);
  const running = actions.isPending && actions.action?.kind;

  function submit({ release, choice, onlySettings }: DOMStringMap) {
    const body = { ...settings, ...(isFirstServer && seed), data: choice as DataChoice | undefined };
    const action: SiteAction = onlySettings
      ? { kind: "update", body: settings }
      : release
        ? { kind: "activate", number: Number(release), body }
        : { kind: "publish", body: { ...body, sha: app.head } };
    actions.run(action, { onSuccess: () => setDraft({}) });
  }

  return (
    <form
      id={FORM}
      className="space-y-3"
      onSubmit={(event) => {
        event.preventDefault();
        submit(event.nativeEvent.submitter?.dataset ?? {});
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
      {isFirstServer && <StartingData seed={seed} onChange={setSeed} />}
      {children}
      <DialogActions>
        {site.live && isEdited && (
          <Button
            type="submit"
            data-only-settings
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
