import { MAX_FILE_BYTES, MAX_PROMPT_BYTES } from "../api/limits";
import type { Picked } from "../picker/messages";
import { COMMON_IMAGE_TYPES, imageForModel } from "./images";

/** Larger text files can only be assets, so that the prompt has room for the maker's own words. */
const MAX_QUOTED_BYTES = MAX_PROMPT_BYTES / 2;

export interface Attachment {
  id: number;
  name: string;
  /** As the maker gave it. A picked element has none. */
  file?: Blob;
  /** It is added to the app, and not only shown to the agent. */
  isAsset: boolean;
  /** What the agent can be shown of it. */
  image?: Blob;
  text?: string;
  /** For a picked element: where it is written, and a sentence about it for the agent. */
  element?: { place?: string; note: string };
}

export async function fileAttachment(given: File): Promise<Attachment> {
  const { name, size, type } = given;
  if (size > MAX_FILE_BYTES)
    throw new Error(`“${name}” is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB, the limit for a file.`);
  // A copy, since a File stops being readable when it changes on the disk.
  const bytes = await given.arrayBuffer().catch(() => {
    throw new Error(`“${name}” can't be read. If it is a folder, attach the files in it.`);
  });
  const file = new Blob([bytes], { type });
  const image = await imageForModel(file);
  if (!image && COMMON_IMAGE_TYPES.includes(type))
    throw new Error(`“${name}” can't be read as an image. It may be damaged.`);
  const text = image || size > MAX_QUOTED_BYTES ? undefined : asText(new Uint8Array(bytes));
  return { id: Math.random(), name, file, image, text, isAsset: type === "image/svg+xml" || !(image || text) };
}

/** UTF-8, or what Windows programs also save: UTF-16 with its mark, and the Western code page. */
export function asText(bytes: Uint8Array): string | undefined {
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  const first = new TextDecoder(marked).decode(bytes);
  const text = !marked && first.includes("\uFFFD") ? new TextDecoder("windows-1252").decode(bytes) : first;
  return /[^\P{Cc}\s\x80-\x9f]/u.test(text) || text.startsWith("%PDF-") ? undefined : text;
}

export async function elementAttachment(
  { tag, summary }: Picked,
  places: string[],
  picture?: Blob | null,
): Promise<Attachment> {
  const [place, ...users] = places;
  const note = [
    `I picked this <${tag}> element in the preview.`,
    place && `It is written at ${place}${users.length > 0 ? `, within ${users.join(", ")}` : ""}.`,
    summary && `It shows ${JSON.stringify(summary)}.`,
  ];
  return {
    id: Math.random(),
    name: summary || `<${tag}>`,
    isAsset: false,
    image: picture ? await imageForModel(picture) : undefined,
    element: { place, note: note.filter(Boolean).join(" ") },
  };
}
