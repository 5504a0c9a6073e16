import { api, call } from "../api/client";
import { MAX_ATTACHMENT_BYTES } from "../api/limits";
import type { Attachment } from "./attachment";

const DOCUMENT = /\.(pdf|docx?|pptx|xls[xmb]?|ods)$/i;

/** Why a file can't be sent as the maker has marked it, or null if all can. */
export function uploadProblem(attachments: Attachment[]): string | null {
  // A large photo still reaches the model, scaled down.
  const large = attachments.find((item) => !item.isAsset && !item.image && !fits(item));
  if (!large) return null;
  const limit = MAX_ATTACHMENT_BYTES / 2 ** 20;
  return `“${large.name}” is larger than ${limit} MiB, the limit for a private file. Attach a part of it, or make it public.`;
}

/** Whether the file is uploaded as an attachment. A public document is too, so that the agent gets its text. */
export function isUploaded(item: Attachment): boolean {
  return Boolean(item.file) && fits(item) && (!item.isAsset || DOCUMENT.test(item.name));
}

/** Stores a private file, and gives its id. */
export async function upload(id: string, { name, file }: Attachment): Promise<string> {
  const params = { path: { id }, query: { name } };
  const request = api.POST("/api/v1/apps/{id}/attachments", { params, body: {} as never, bodySerializer: () => file });
  return (await call(request)).id;
}

function fits({ file }: Attachment): boolean {
  return (file?.size ?? 0) <= MAX_ATTACHMENT_BYTES;
}
