import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { MAX_IMAGES } from "../api/limits";
import type { NewTurn } from "../api/types";
import { ensureModel } from "../model/gate";
import { type Attachment, attach } from "./images";
import { promptProblem } from "./prompt";
import { useDraft } from "./useDraft";

export type ComposerState = ReturnType<typeof useComposer>;

/** A prompt being written. It is cleared only once `deliver` has succeeded. */
export function useComposer(draftName: string, deliver: (turn: NewTurn) => Promise<unknown>) {
  const draft = useDraft(draftName);
  const [attachments, setAttachments] = useState<Attachment[]>([]);
  const [problem, setProblem] = useState<string | null>(null);

  const sending = useMutation({
    async mutationFn(turn: NewTurn) {
      if (!(await ensureModel())) return;
      await deliver(turn);
      draft.set("");
      setAttachments([]);
    },
    onError: (error) => setProblem(error.message),
    meta: { quiet: true },
  });

  const adding = useMutation({
    async mutationFn(files: File[]) {
      const room = MAX_IMAGES - attachments.length;
      setProblem(files.length > room ? `A prompt takes ${MAX_IMAGES} images at most. The rest were left out.` : null);
      for (const file of files.slice(0, room)) {
        await attach(file).then(
          (added) => setAttachments((items) => [...items, added].slice(0, MAX_IMAGES)),
          (error: Error) => setProblem(error.message),
        );
      }
    },
  });

  const busy = sending.isPending || adding.isPending;
  return {
    text: draft.text,
    attachments,
    problem,
    busy,
    sending: sending.isPending,
    addFiles: adding.mutate,
    setText(text: string) {
      draft.set(text);
      setProblem(null);
    },
    remove(item: Attachment) {
      setAttachments((items) => items.filter((other) => other !== item));
    },
    send() {
      if (busy) return;
      const found = promptProblem(draft.text);
      setProblem(found);
      if (!found) sending.mutate({ prompt: draft.text.trim(), images: attachments.map(({ image }) => image) });
    },
  };
}
