import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../api/client";
import { modelChoicesQuery, statusQuery } from "../api/queries";
import { queryClient } from "../api/queryClient";
import type { ModelSettings } from "../api/types";
import { useStore } from "../lib/store";
import { Button } from "../ui/Button";
import { Callout, ErrorCallout } from "../ui/Callout";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { Dialog, DialogActions } from "../ui/Dialog";
import { Loading } from "../ui/Spinner";
import { toast } from "../ui/toast";
import { modelRequest } from "./ensureModel";
import { LocalServerOffer } from "./LocalServerOffer";
import { hasKeyFor, ModelForm } from "./ModelForm";

export function ModelDialog() {
  const request = useStore(modelRequest);
  if (!request) return null;
  return (
    <Dialog
      title="Connect a model"
      description={
        request.promptWaiting
          ? "A model does the building. Your prompt is kept, and goes out as soon as one is connected."
          : "A model does the building. Its key stays on your server, where no app can read it."
      }
      onClose={() => request.finish(false)}
    >
      <ModelChooser onSaved={() => request.finish(true)} />
    </Dialog>
  );
}

/** Scrolls an error into view, since on a phone the form is taller than the screen. */
function reveal(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "center" });
}

export function ModelChooser({ onSaved }: { onSaved(): void }) {
  const current = useQuery(statusQuery).data?.model;
  const choices = useQuery(modelChoicesQuery);
  const save = useMutation({
    mutationFn: (body: ModelSettings) => {
      const query = { keep_key: !body.api_key && hasKeyFor(current, body) };
      return call(api.PUT("/api/v1/model", { body, params: { query } }));
    },
    onSuccess: ({ warnings }) => {
      if (warnings.length > 0) toast({ tone: "warn", title: "The model is saved, but note this", details: warnings });
      return queryClient.invalidateQueries(statusQuery);
    },
    meta: { quiet: true },
    // The mutation holds the key, so it must not linger in the cache.
    gcTime: 0,
  });
  // The form starts afresh after each save, so that no key stays in its field.
  const [saves, setSaves] = useState(0);
  const [replacing, setReplacing] = useState<ModelSettings>();
  function send(settings: ModelSettings) {
    save.mutate(settings, {
      onSuccess() {
        setSaves(saves + 1);
        onSaved();
      },
    });
  }
  function testAndSave(settings: ModelSettings) {
    const dropsKey = current?.has_key && !current.from_config && !hasKeyFor(current, settings);
    (dropsKey ? setReplacing : send)(settings);
  }

  if (!choices.data) {
    return choices.error ? (
      <ErrorCallout>{choices.error.message}</ErrorCallout>
    ) : (
      <Loading>Looking for local models…</Loading>
    );
  }
  return (
    <>
      {current?.from_config && (
        <Callout tone="info">
          A flag, a variable or the config file sets this model. A change here lasts until the server restarts.
        </Callout>
      )}
      {choices.data.local.map((server) => (
        <LocalServerOffer key={server.base_url} server={server} disabled={save.isPending} onUse={testAndSave} />
      ))}
      <ModelForm key={saves} providers={choices.data.providers} current={current} onSubmit={testAndSave}>
        {save.error && (
          <div ref={reveal}>
            <ErrorCallout>{save.error.message}</ErrorCallout>
          </div>
        )}
        <DialogActions>
          <Button type="submit" look="primary" busy={save.isPending}>
            {save.isPending ? "Testing the model…" : "Test and save"}
          </Button>
        </DialogActions>
      </ModelForm>
      {replacing && (
        <ConfirmDialog
          title={`Replace ${current?.name}?`}
          description="If the new model answers, the saved key is deleted from this server, and can't be brought back."
          action="Replace"
          onConfirm={async () => send(replacing)}
          onClose={() => setReplacing(undefined)}
        />
      )}
    </>
  );
}
