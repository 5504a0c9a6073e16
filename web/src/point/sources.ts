import { queryOptions } from "@tanstack/react-query";
import { api, call, hasCode } from "../api/client";
import { refreshApp } from "../api/refresh";
import type { Literal } from "./jsx";
import { locate } from "./locate";
import { rewrite } from "./rewrite";
import type { Pick } from "./usePicker";

interface Source {
  text: string;
  etag: string;
}

export interface Edit {
  file: string;
  literal: Literal;
  text: string;
}

const QUOTED_CHARS = 60;

/** Reads the files that a pick names, and finds it in them. It is read once: saving tells if they have changed. */
export const locateQuery = (id: string, pick: Pick) =>
  queryOptions({
    queryKey: ["/api/v1/apps/{id}/files/{path}", { path: { id } }, { pick: pick.id }],
    async queryFn() {
      const sources = new Map<string, Source>();
      for (const file of new Set(pick.element.places.map(({ file }) => file))) {
        const source = await readSource(id, file);
        if (source) sources.set(file, source);
      }
      return { sources, ...locate(pick.element, new Map([...sources].map(([file, { text }]) => [file, text]))) };
    },
    staleTime: "static",
    gcTime: 0,
  });

async function readSource(id: string, path: string): Promise<Source | null> {
  const request = api.GET("/api/v1/apps/{id}/files/{path}", { params: { path: { id, path } }, parseAs: "arrayBuffer" });
  try {
    // Bytes that are not UTF-8 would not survive being written back.
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await call(request));
    const etag = (await request).response.headers.get("etag");
    return etag ? { text, etag } : null;
  } catch (error) {
    if (error instanceof TypeError || hasCode(error, "not_found", "bad_request")) return null;
    throw error;
  }
}

/** Saves each file as a version, unless it has changed since it was read. */
export async function saveEdits(id: string, sources: Map<string, Source>, edits: Edit[]) {
  for (const [path, { text, etag }] of sources) {
    const own = edits.filter(({ file }) => file === path);
    if (own.length === 0) continue;
    const letters = [...own.map((edit) => edit.text.trim()).join(" ")];
    const message = `Change the text to “${letters.slice(0, QUOTED_CHARS).join("")}${letters.length > QUOTED_CHARS ? "…" : ""}”`;
    const params = { path: { id, path }, query: { message }, header: { "If-Match": etag } };
    await call(
      api.PUT("/api/v1/apps/{id}/files/{path}", {
        params,
        body: {} as never,
        bodySerializer: () => rewrite(text, own),
      }),
    );
  }
  await refreshApp(id);
}
