import { useMutation } from "@tanstack/react-query";
import { hasCode } from "../api/client";
import { queryClient } from "../api/queryClient";
import { type ETag, type File, fileQuery, writeFile } from "./api";
import { getDraft, setDraft } from "./drafts";
import { decode, encode, NEW_TEXT, type TextFile } from "./text";

export interface Save {
  text: string;
  /** The ETag of the file that this save may overwrite. */
  tag: ETag;
  like: TextFile;
}

export const contentOf = (file?: File) => (file?.kind === "text" ? file.content : NEW_TEXT);

/** Saves a draft. The text stays a draft if that fails, or if more is typed during the save. */
export function useSave(id: string, path: string) {
  const { queryKey } = fileQuery(id, path);
  return useMutation({
    async mutationFn({ text, tag: expected, like }: Save) {
      const bytes = encode(text, like);
      const tag = await writeFile(id, path, bytes, expected);
      await queryClient.cancelQueries({ queryKey });
      const content = decode(bytes) ?? { ...like, text };
      queryClient.setQueryData(queryKey, { kind: "text", content, tag, size: bytes.length });
      const latest = getDraft(id, path)?.text ?? text;
      setDraft(id, path, latest === text ? null : { text: latest, tag });
    },
    // The file is read again before the error shows, so that the dialog compares with its current text.
    onError: (error) => hasCode(error, "file_changed") && queryClient.refetchQueries({ queryKey }),
    meta: { quiet: true },
  });
}
