// A storage image is everything that an origin stores, as one JSON text.

import {
  createDatabase,
  type Database,
  databaseNames,
  MAX_BYTES,
  readDatabase,
  removeDatabase,
  tooLarge,
} from "./databases";
import { UnsavableError } from "./values";

export type Area = Record<string, string>;

export interface StorageImage {
  local: Area;
  /** Null if this tab has never had any, so that it does not overwrite what another tab saved. */
  session: Area | null;
  databases: Database[];
}

/** An image for the server, or why there is none. */
export type Capture = { image: string } | { problem: string };

/** Reads localStorage or sessionStorage. The keys are sorted, so that the same content gives the same text. */
export function readArea(area: Storage): Area {
  const keys = Array.from({ length: area.length }, (_, index) => area.key(index) ?? "");
  return Object.fromEntries(keys.sort().map((key) => [key, area.getItem(key) ?? ""]));
}

export function writeArea(area: Storage, content: Area) {
  area.clear();
  for (const [key, value] of Object.entries(content)) area.setItem(key, value);
}

let hasHadSession = false;

/** localStorage and sessionStorage are read during the call, and databases soon after. */
export async function readImage(read = readDatabase, moreNames: string[] = []): Promise<StorageImage> {
  hasHadSession ||= sessionStorage.length > 0;
  const local = readArea(localStorage);
  const session = hasHadSession ? readArea(sessionStorage) : null;
  const names = new Set([...(await databaseNames()), ...moreNames]);
  const databases = await Promise.all([...names].sort().map((name) => read(name)));
  return { local, session, databases: databases.filter((database) => database !== undefined) };
}

export async function capture(reading = readImage()): Promise<Capture> {
  try {
    const image = JSON.stringify(await reading);
    if (image.length > MAX_BYTES || new Blob([image]).size > MAX_BYTES) throw tooLarge();
    return { image };
  } catch (error) {
    return { problem: error instanceof UnsavableError ? error.message : `the browser could not read it (${error})` };
  }
}

/** Replaces all storage with an image. None of the app's code may be running. */
export async function restore({ local, session, databases }: StorageImage) {
  await Promise.all((await databaseNames()).map(removeDatabase));
  for (const database of databases) await createDatabase(database);
  writeArea(localStorage, local);
  writeArea(sessionStorage, session ?? {});
}
