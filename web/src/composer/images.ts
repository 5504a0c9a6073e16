import { MAX_IMAGE_BYTES } from "../api/limits";
import type { Image } from "../api/types";

export const COMMON_IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** Anthropic refuses a larger image once a conversation has more than 20. */
const LONGEST_SIDE = 2000;

/** The image as a model takes it: a large photo, or a rare format, is redrawn as a JPEG. Undefined if it is no image. */
export async function imageForModel(file: Blob): Promise<Blob | undefined> {
  const picture = await createImageBitmap(file).catch(() => undefined);
  if (!picture) return undefined;
  const isSmall = file.size <= MAX_IMAGE_BYTES && Math.max(picture.width, picture.height) <= LONGEST_SIDE;
  return isSmall && COMMON_IMAGE_TYPES.includes(file.type) ? file : redraw(picture);
}

function redraw(picture: ImageBitmap): Promise<Blob> {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const side = (pixels: number) => Math.max(1, Math.round(pixels * scale));
  const canvas = new OffscreenCanvas(side(picture.width), side(picture.height));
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
