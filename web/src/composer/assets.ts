import { api, call, hasCode } from "../api/client";

const MAX_STEM_CHARS = 50;

/** A name that needs no escaping in a URL, a shell or an import. */
export function assetName(given: string, attempt: number): string {
  const tidy = (text: string) =>
    (
      text
        .normalize("NFC")
        .toLowerCase()
        .match(/[\p{L}\p{M}\p{N}_]+/gu) ?? []
    ).join("-");
  const [, stem = given, extension = ""] = /^(.+)(\.[a-z\d]{1,8})$/i.exec(given) ?? [];
  const short = [...tidy(stem)].slice(0, MAX_STEM_CHARS).join("") || "file";
  return `${short}${attempt > 1 ? `-${attempt}` : ""}${extension.toLowerCase()}`;
}

/** Saves a file in the app's `public` folder as a version, and gives its name there. No other file is replaced. */
export async function addAsset(id: string, given: string, file: Blob): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const name = assetName(given, attempt);
    const path = { id, path: `public/${name}` };
    try {
      const params = { path, query: { message: `Add public/${name}` }, header: { "If-None-Match": "*" } };
      await call(api.PUT("/api/v1/apps/{id}/files/{path}", { params, body: {} as never, bodySerializer: () => file }));
      return name;
    } catch (error) {
      if (!hasCode(error, "file_changed")) throw error;
    }
    // The same file is there already if an earlier try uploaded it and then the prompt was refused.
    const there = await call(api.GET("/api/v1/apps/{id}/files/{path}", { params: { path }, parseAs: "blob" }));
    if (await isSame(there, file)) return name;
  }
}

async function isSame(a: Blob, b: Blob): Promise<boolean> {
  if (a.size !== b.size) return false;
  const [left, right] = [new Uint8Array(await a.arrayBuffer()), new Uint8Array(await b.arrayBuffer())];
  return left.every((byte, index) => byte === right[index]);
}
