import { MAX_FILE_BYTES } from "../api/limits";
import type { Picked } from "../picker/messages";
import { COMMON_IMAGE_TYPES, imageForModel } from "./images";

export interface Attachment {
  id: number;
  name: string;
  /** The original file. A picked element has none. */
  file?: Blob;
  /** The maker chose to add it to the app, where it is public. Otherwise only the agent gets it. */
  isAsset: boolean;
  /** The picture that the model is shown. */
  image?: Blob;
  /** For a picked element: where it is written, and a sentence about it for the agent. */
  element?: { place?: string; note: string };
}

export async function fileAttachment(given: File): Promise<Attachment> {
  const { name, size, type } = given;
  if (size > MAX_FILE_BYTES)
    throw new Error(`“${name}” is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB, the limit for a file.`);
  // The bytes are copied, since a `File` becomes unreadable when it changes on the disk.
  const bytes = await given.arrayBuffer().catch(() => {
    throw new Error(`“${name}” can't be read. If it is a folder, attach the files in it.`);
  });
  const file = new Blob([bytes], { type });
  const image = await imageForModel(file);
  if (!image && COMMON_IMAGE_TYPES.includes(type))
    throw new Error(`“${name}” can't be read as an image. It may be damaged.`);
  return { id: Math.random(), name, file, image, isAsset: false };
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
