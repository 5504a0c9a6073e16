// Uploaded files. Each is kept in DATA_DIR/uploads as ID, with what is known of it in ID.json.
import { randomBytes } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";

export interface StoredFile {
  id: string;
  /** As it was called on the sender's device. */
  name: string;
  type: string;
  size: number;
  isPublic: boolean;
  /** The user who sent it. */
  ownerId: string | null;
  createdAt: string;
  /** Add `?width=400` for a smaller picture. */
  url: string;
}

const FOLDER = path.resolve(process.env.DATA_DIR ?? "data", "uploads");
const isId = (id: string) => /^[0-9a-f]{32}$/.test(id);

export function pathOf(id: string): string {
  if (!isId(id)) throw new Error("That is not the id of a file.");
  return path.join(FOLDER, id);
}

export async function saveFile(
  bytes: Uint8Array,
  facts: Omit<StoredFile, "id" | "size" | "createdAt" | "url">,
): Promise<StoredFile> {
  const id = randomBytes(16).toString("hex");
  const file = { ...facts, id, size: bytes.length, createdAt: new Date().toISOString(), url: `/api/files/${id}` };
  await fs.mkdir(FOLDER, { recursive: true });
  await fs.writeFile(pathOf(id), bytes, { flush: true });
  // Last, so that a file that is listed is whole.
  await fs.writeFile(`${pathOf(id)}.json`, JSON.stringify(file), { flush: true });
  return file;
}

export async function findFile(id: string): Promise<StoredFile | undefined> {
  return isId(id) ? fs.readFile(`${pathOf(id)}.json`, "utf8").then(JSON.parse, () => undefined) : undefined;
}

export const readFile = (id: string) => fs.readFile(pathOf(id));

export async function deleteFile(id: string) {
  for (const file of [`${pathOf(id)}.json`, pathOf(id)]) await fs.rm(file, { force: true });
}
