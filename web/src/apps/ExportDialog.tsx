import { skipToken, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "../api/client";
import { saveFile } from "../api/saveFile";
import type { App } from "../api/types";
import { count } from "../lib/format";
import { siteQuery } from "../publish/site";
import { secretsQuery } from "../services/secrets/queries";
import { Callout, ErrorCallout } from "../ui/Callout";
import { Checkbox } from "../ui/Checkbox";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Loading } from "../ui/Spinner";

const fresh = { refetchOnMount: "always" } as const;

/** Exports an app, after saying what the file will leave out. */
export default function ExportDialog({ app, onClose }: { app: App; onClose(): void }) {
  const site = useQuery({ ...siteQuery(app.id), ...fresh });
  const publishedCopy = site.data?.live_side;
  const own = useQuery({ ...secretsQuery(app.id), ...fresh });
  const live = useQuery({
    ...secretsQuery(publishedCopy ?? ""),
    ...fresh,
    ...(!publishedCopy && { queryFn: skipToken }),
  });
  const [withSecrets, setWithSecrets] = useState(false);

  const asked = publishedCopy ? [site, own, live] : [site, own];
  const error = asked.find((query) => query.error)?.error;
  const names = [...new Set([own, live].flatMap(({ data }) => data?.secrets ?? []).map(({ name }) => name))];

  return (
    <Dialog
      title={`Export “${app.name}”`}
      description="One file with every version, the chat and the data. Import it on any Takeback server."
      onClose={onClose}
    >
      {error ? (
        <ErrorCallout>{error.message}</ErrorCallout>
      ) : asked.every((query) => query.isFetchedAfterMount) ? (
        <Form action="Export" onSubmit={() => download(app.id, withSecrets).then(onClose)} onCancel={onClose}>
          {names.length > 0 && (
            <>
              <Checkbox
                label={`Include its ${count(names.length, "secret")}`}
                checked={withSecrets}
                onChange={setWithSecrets}
              />
              <Callout tone="warn">
                {withSecrets
                  ? `Whoever has the file can read ${names.join(", ")}.`
                  : `The file will not hold ${names.join(", ")}. After an import, you will have to enter each again.`}
              </Callout>
            </>
          )}
          {site.data?.releases.length ? (
            <p>Its releases are included, but not its address or password. An imported copy starts offline.</p>
          ) : null}
        </Form>
      ) : (
        <Loading>Loading…</Loading>
      )}
    </Dialog>
  );
}

function download(id: string, secrets: boolean) {
  return saveFile(
    api.GET("/api/v1/apps/{id}/backup", { params: { path: { id }, query: { secrets } }, parseAs: "blob" }),
  );
}
