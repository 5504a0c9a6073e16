import { MAX_IMAGE_BYTES } from "../api/limits";
import type { Image } from "../api/types";

const TYPES_SENT_AS_THEY_ARE = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LONGEST_SIDE = 2048;

export interface Attachment {
  id: number;
  name: string;
  picture: ImageBitmap;
  image: Image;
}

let nextId = 0;

/** Readies a file for a prompt. A large photo, or a format that models don't take, is redrawn as a JPEG. */
export async function attach(file: File): Promise<Attachment> {
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error(`“${file.name}” can't be read as an image. Use a PNG, JPEG, GIF or WebP file.`);
  });
  const fits = TYPES_SENT_AS_THEY_ARE.includes(file.type) && file.size <= MAX_IMAGE_BYTES;
  return { id: nextId++, name: file.name, picture, image: await encodeImage(fits ? file : await redraw(picture)) };
}

function redraw(picture: ImageBitmap): Promise<Blob> {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = new OffscreenCanvas(Math.ceil(picture.width * scale), Math.ceil(picture.height * scale));
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser can't shrink the image. Attach a smaller one.");
  // JPEG has no transparency, and would turn it black.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}

export function encodeImage(blob: Blob): Promise<Image> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ data: String(reader.result).replace(/^[^,]*,/, "") });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
