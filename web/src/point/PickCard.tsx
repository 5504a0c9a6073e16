import { useMutation, useQuery } from "@tanstack/react-query";
import { MessageSquarePlus, X } from "lucide-react";
import { use, useEffect, useRef, useState } from "react";
import { hasCode } from "../api/client";
import { elementAttachment } from "../composer/attachment";
import { draftOf } from "../composer/draft";
import { Button, IconButton } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Loading } from "../ui/Spinner";
import { submitOnEnter } from "../ui/submitOnEnter";
import { useWorkspace } from "../workspace/context";
import { ShowPanelContext } from "../workspace/panel";
import { type Edit, locateQuery, saveEdits } from "./sources";
import type { Pick } from "./usePicker";

/** Invisible text is refused, because its element could not be picked again. */
const BLANK = /^[\s\p{Default_Ignorable_Code_Point}]*$/u;

/** What can be done with a picked element. It is part of the builder, so that no app can type in it or press it. */
export function PickCard({ pick, onDone }: { pick: Pick; onDone(): void }) {
  const { app } = useWorkspace();
  const showPanel = use(ShowPanelContext);
  const { data: found, error } = useQuery(locateQuery(app.id, pick));
  const [typed, setTyped] = useState<Record<number, string>>({});
  const { element, picture } = pick;

  const fields = (found?.literals ?? []).flatMap((place, index) => {
    const shown = element.texts[index]?.trim() ?? "";
    return place ? [{ ...place, index, shown, text: typed[index] ?? shown }] : [];
  });
  const edits = fields.filter(({ shown, text }) => text.trim() !== shown);
  const isBlank = edits.some(({ text }) => BLANK.test(text));
  const computed = found ? element.texts.filter((_, index) => !found.literals[index]) : [];

  const save = useMutation({
    mutationFn: async (edits: Edit[]) => found && saveEdits(app.id, found.sources, edits),
    onSuccess: onDone,
    meta: { quiet: true },
  });
  const attach = useMutation({
    async mutationFn() {
      const draft = draftOf(app.id);
      await draft.attach([await elementAttachment(element, found?.places ?? [], picture)]);
      // What was typed here is not lost: it becomes the request.
      const requests = edits.map(({ shown, text }) =>
        BLANK.test(text) ? `Remove “${shown}”.` : `Change “${shown}” to “${text.trim()}”.`,
      );
      draft.text.set([draft.text.get(), ...requests].filter(Boolean).join("\n"));
      onDone();
      showPanel("Chat");
      draft.focus();
    },
    meta: { quiet: true },
  });

  const card = useRef<HTMLFormElement>(null);
  const settled = Boolean(found ?? error);
  useEffect(() => {
    const field = settled ? card.current?.querySelector("textarea") : null;
    (field ?? card.current)?.focus();
    field?.select();
  }, [settled]);

  return (
    <form
      ref={card}
      tabIndex={-1}
      aria-label="Picked element"
      onSubmit={(event) => {
        event.preventDefault();
        if (edits.length > 0 && !isBlank && !save.isPending) save.mutate(edits);
      }}
      className="pointer-events-auto w-88 max-w-full shrink-0 animate-rise space-y-2.5 overflow-y-auto rounded-xl border bg-card p-3 pt-1.5 shadow-float outline-none"
    >
      <div className="-mr-1.5 mb-1.5 flex items-center gap-2 text-xs">
        <code className="rounded bg-accent-soft px-1.5 font-semibold text-accent">{element.tag}</code>
        <span className="flex-1 truncate text-muted">{found && (found.places[0] ?? "Not found in the code")}</span>
        <IconButton icon={X} label="Cancel" onClick={onDone} />
      </div>
      {!settled && <Loading>Finding it in the code…</Loading>}
      {fields.map(({ index, text }, position) => (
        <textarea
          key={index}
          aria-label={fields.length > 1 ? `Text, part ${position + 1}` : "Text"}
          required
          rows={1}
          enterKeyHint="done"
          value={text}
          onChange={({ target }) => setTyped({ ...typed, [index]: target.value })}
          onKeyDown={submitOnEnter}
          className="field block field-sizing-content h-auto max-h-40 resize-none py-2"
        />
      ))}
      {computed.length > 0 && (
        <p className="text-xs text-muted wrap-anywhere">
          “{computed[0]?.trim().slice(0, 60)}” was not found in the code as plain text, so it can't be retyped here. The
          agent can change it.
        </p>
      )}
      {isBlank && (
        <p role="status" className="text-xs text-muted">
          Type some text. To remove it, ask the agent.
        </p>
      )}
      <ErrorCallout>{explain(save.error ?? attach.error ?? error)}</ErrorCallout>
      <div className="flex justify-end gap-2">
        <Button
          look={fields.length > 0 ? "outline" : "primary"}
          icon={MessageSquarePlus}
          busy={!settled || picture === undefined || attach.isPending}
          onClick={() => attach.mutate()}
        >
          Ask the agent
        </Button>
        {fields.length > 0 && (
          <Button type="submit" look="primary" disabled={edits.length === 0 || isBlank} busy={save.isPending}>
            Save text
          </Button>
        )}
      </div>
    </form>
  );
}

function explain(error: Error | null): string | undefined {
  if (hasCode(error, "file_changed")) return `${error.message} Pick the element again, or ask the agent.`;
  return error?.message;
}
