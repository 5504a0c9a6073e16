import { useMutation } from "@tanstack/react-query";
import clsx from "clsx";
import { FileArchive } from "lucide-react";
import { useRef, useState } from "react";
import { api, call } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import { openApp } from "../apps/open";
import { ensureUser } from "../people/session";
import { Button } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Loading } from "../ui/Spinner";

/**
 * The server's limit. It is checked here because a browser that is still uploading never reads the server's refusal.
 */
const MAX_ZIP_MIB = 1024;

async function importFrom(source: string | File) {
  await ensureUser();
  if (typeof source === "string") return call(api.POST("/api/v1/apps", { body: { git_url: source } }));
  const upload = { body: source, bodySerializer: () => source };
  if (source.name.endsWith(".takeback")) return call(api.POST("/api/v1/restore", upload));
  if (source.size > MAX_ZIP_MIB * 2 ** 20) {
    throw new Error(`A zip can be at most ${MAX_ZIP_MIB} MiB. Make one without node_modules.`);
  }
  const name = [...source.name.replace(/\.zip$/i, "")].slice(0, MAX_NAME_CHARS).join("");
  return call(api.POST("/api/v1/imports/zip", { params: { query: { name } }, ...upload }));
}

export default function ImportDialog({ onClose }: { onClose(): void }) {
  const [url, setUrl] = useState("");
  const [dragging, setDragging] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const importing = useMutation({ mutationFn: importFrom, meta: { quiet: true } });
  // `onSuccess` is passed to `mutate`, so it does not run if the maker has closed the dialog in the meantime.
  const start = (source?: string | File) =>
    source && !importing.isPending && importing.mutate(source, { onSuccess: openApp });

  return (
    <Dialog
      title="Import a project"
      description="Bring a web app that you already have, such as one made with Vite or Next.js."
      onClose={onClose}
    >
      <form
        className="flex items-start gap-2 [&>div]:min-w-0 [&>div]:flex-1"
        onSubmit={(event) => {
          event.preventDefault();
          start(url.trim());
        }}
      >
        <Field
          label="Git address"
          hint="Its history comes along. For a private one, write https://name:token@…"
          placeholder="https://github.com/owner/name"
          inputMode="url"
          value={url}
          onValue={setUrl}
          required
        />
        <Button type="submit" look="primary" className="mt-7" disabled={importing.isPending}>
          Import
        </Button>
      </form>
      <section
        aria-label="From a file"
        className={clsx(
          "flex flex-col items-center gap-2 rounded-xl border border-dashed p-5 text-center",
          dragging && "border-accent bg-well",
        )}
        onDragOver={(event) => {
          event.preventDefault();
          setDragging(true);
        }}
        onDragLeave={() => setDragging(false)}
        onDrop={(event) => {
          event.preventDefault();
          setDragging(false);
          start(event.dataTransfer.files[0]);
        }}
      >
        <p className="text-muted">Or drop a zip of the project's folder here, or an app that Takeback exported.</p>
        <Button icon={FileArchive} disabled={importing.isPending} onClick={() => picker.current?.click()}>
          Choose a file
        </Button>
        <input
          ref={picker}
          type="file"
          accept=".zip,.takeback"
          hidden
          onChange={({ target }) => {
            start(target.files?.[0]);
            target.value = "";
          }}
        />
      </section>
      {importing.isPending && (
        <Loading>{typeof importing.variables === "string" ? "Fetching the repository…" : "Reading the file…"}</Loading>
      )}
      <ErrorCallout>{importing.error?.message}</ErrorCallout>
    </Dialog>
  );
}
