import { fileTypeFromBuffer } from "file-type";
import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import sharp from "sharp";
import { refuse } from "../access";
import { type StoredFile, saveFile } from "./store";

interface Rules {
  /** Such as `["image/*", "application/pdf", "text/*"]`. */
  types: string[];
  /** 10 by default. */
  maxMb?: number;
  /** Whether anyone with its address may read it. Otherwise only its sender and admins may. */
  isPublic?: boolean;
  /** The form's field, `file` by default. */
  field?: string;
}

/** Room for the form's other fields. */
const FORM_BYTES = 100_000;
export const RESIZABLE = ["image/jpeg", "image/png", "image/webp", "image/avif", "image/gif"];

/** A file's content says what it is. Its name, and the type that came with it, are the sender's to choose. */
async function typeOf(bytes: Buffer, claimed: string): Promise<string> {
  // A byte order mark of UTF-16 would pass for the start of an MP3.
  const isUtf16 = ["fffe", "feff"].includes(bytes.toString("hex", 0, 2));
  const known = isUtf16 ? undefined : await fileTypeFromBuffer(bytes);
  if (known) return known.mime;
  if (!isUtf16 && bytes.includes(0)) return "application/octet-stream";
  return /^text\/[\w.+-]+|^application\/json/.exec(claimed)?.[0] ?? "text/plain";
}

/**
 * Stores the file of a form, or refuses the request. Call it before anything else reads the body. The form's other
 * fields are then in `await c.req.parseBody()`.
 */
export async function receiveFile(c: Context, rules: Rules): Promise<StoredFile> {
  const { types, maxMb = 10, isPublic = false, field = "file" } = rules;
  const tooLarge = () => refuse(413, `That file is larger than ${maxMb} MB.`);
  await bodyLimit({ maxSize: maxMb * 1e6 + FORM_BYTES, onError: tooLarge })(c, async () => {});
  const file = (await c.req.parseBody().catch(() => refuse(400, "The upload broke off. Try again.")))[field];
  if (!(file instanceof File) || file.size === 0) refuse(400, "Choose a file that is not empty.");
  if (file.size > maxMb * 1e6) tooLarge();

  const bytes = Buffer.from(await file.arrayBuffer());
  const type = await typeOf(bytes, file.type);
  if (!types.some((allowed) => (allowed.endsWith("*") ? type.startsWith(allowed.slice(0, -1)) : type === allowed))) {
    refuse(415, `That file is ${type}, and only ${types.join(" or ")} can be used here.`);
  }
  if (type.startsWith("image/")) {
    if (!RESIZABLE.includes(type)) refuse(415, `Most browsers can't show ${type}. Send it as a JPEG or a PNG.`);
    const decoded = sharp(bytes).resize(8).raw().toBuffer();
    await decoded.catch(() => refuse(415, "That picture is damaged, or far too large."));
  }
  return saveFile(bytes, { name: file.name.slice(-200), type, isPublic, ownerId: c.get("user")?.id ?? null });
}
