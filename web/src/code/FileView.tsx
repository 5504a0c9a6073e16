import { useQuery } from "@tanstack/react-query";
import { FileDiff } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { hasCode } from "../api/client";
import { Badge } from "../ui/Badge";
import { Button, IconButton } from "../ui/Button";
import { Callout, ErrorCallout } from "../ui/Callout";
import { Message } from "../ui/Message";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { type ETag, fileQuery } from "./api";
import { CompareDialog } from "./CompareDialog";
import { type Draft, getDraft, setDraft } from "./drafts";
import { Editor } from "./Editor";
import { NotText, Picture } from "./NotText";
import { decodePath } from "./paths";
import { formatBadges, UnencodableError } from "./text";
import type { Target } from "./useOpenFiles";
import { contentOf, useSave } from "./useSave";

interface Props {
  path: string;
  draft?: Draft;
  target?: Target;
  shown: boolean;
}

export function FileView({ path, draft, target, shown }: Props) {
  const { id, running_turn } = useWorkspace().app;
  const { data: file, error } = useQuery({ ...fileQuery(id, path), enabled: shown });
  const saving = useSave(id, path);
  const [comparing, setComparing] = useState(false);
  const content = contentOf(file);
  const saved = file?.kind === "text" ? content.text : undefined;

  function edit(text: string) {
    const isUnchanged = text === saved && !saving.isPending;
    setDraft(id, path, isUnchanged ? null : { tag: file?.tag ?? null, ...getDraft(id, path), text });
  }
  function save(tag: ETag = draft?.tag ?? null, like = content) {
    // Until the file has been read, its encoding and line ends are unknown.
    if (draft && file && !saving.isPending) saving.mutate({ text: draft.text, tag, like });
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey) || event.altKey) return;
    event.preventDefault();
    save();
  }
  function closeDialog() {
    setComparing(false);
    saving.reset();
  }
  function discard() {
    setDraft(id, path, null);
    closeDialog();
  }

  const text = draft?.text ?? saved;
  const isStale = draft && file && draft.tag !== file.tag && !saving.isPending;
  const whatHappened = file?.kind === "missing" ? "was deleted" : "changed";
  const mustAsk = hasCode(saving.error, "file_changed");
  const compared = draft && { path, from: saved ?? "", to: draft.text, onClose: closeDialog };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: Ctrl+S bubbles up from the editor and the buttons
    <div className="flex min-h-0 flex-1 flex-col" onKeyDown={onKeyDown}>
      <div className="flex h-11 shrink-0 items-center gap-1.5 border-b pr-1.5 pl-3">
        <span className="min-w-0 flex-1 truncate text-xs text-muted">{decodePath(path)}</span>
        {formatBadges(content).map((badge) => (
          <Badge key={badge}>{badge}</Badge>
        ))}
        {draft && <IconButton icon={FileDiff} label="Show unsaved changes" onClick={() => setComparing(true)} />}
        {text !== undefined && (
          <Button
            small
            look={draft ? "primary" : "ghost"}
            disabled={!draft || !file}
            busy={saving.isPending}
            aria-keyshortcuts="Control+S Meta+S"
            onClick={() => save()}
          >
            {draft ? "Save" : "Saved"}
          </Button>
        )}
      </div>
      <div className="space-y-2 p-2 text-xs empty:hidden">
        <ErrorCallout>{error?.message}</ErrorCallout>
        {isStale && (
          <Callout tone="warn">This file {whatHappened} after you began to edit it. Saving will ask first.</Callout>
        )}
        {hasCode(saving.error, "turn_under_way") ? (
          <Callout tone="info" role="alert">
            Not saved yet, and your text is kept.{" "}
            {running_turn ? "Save again when the agent has finished." : "The agent has finished, so you can save now."}
          </Callout>
        ) : saving.error instanceof UnencodableError ? (
          <Callout tone="warn" role="alert">
            <p>
              <Message text={saving.error.message} />
            </p>
            <Button small onClick={() => save(saving.variables?.tag, { ...content, encoding: "UTF-8" })}>
              Save as UTF-8
            </Button>
          </Callout>
        ) : (
          !mustAsk && <ErrorCallout>{saving.error && `${saving.error.message} Your text is kept.`}</ErrorCallout>
        )}
      </div>
      {file?.kind === "text" && /\.svg$/i.test(path) && (
        <Picture key={file.tag} path={path} file={file} className="h-36 shrink-0 border-b" />
      )}
      {text !== undefined ? (
        <Editor path={path} text={text} target={target} onChange={edit} />
      ) : file ? (
        <NotText path={path} file={file} />
      ) : (
        !error && <Loading className="m-auto">Opening the file…</Loading>
      )}

      {compared && mustAsk && (
        <CompareDialog
          {...compared}
          title={`This file ${whatHappened} meanwhile`}
          description="Saving puts your text in its place. Lines marked − are in the app now, and those marked + are yours."
        >
          <Button onClick={closeDialog}>Keep editing</Button>
          <Button onClick={discard}>Discard my text</Button>
          <Button look="primary" onClick={() => save(file?.tag ?? null)}>
            Save mine anyway
          </Button>
        </CompareDialog>
      )}
      {compared && comparing && (
        <CompareDialog {...compared} title="Unsaved changes" description="What saving would change in the app.">
          <Button onClick={closeDialog}>Keep editing</Button>
          <Button onClick={discard}>Discard my text</Button>
        </CompareDialog>
      )}
    </div>
  );
}
