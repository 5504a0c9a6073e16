// Copying IndexedDB databases out, and making them again.

import { decode, encode, type Json, UnsavableError } from "./values";

export interface Database {
  name: string;
  version: number;
  stores: Store[];
}

export interface Store {
  name: string;
  keyPath: string | string[] | null;
  /** The next key of its key generator, if it has one. */
  nextKey: number | null;
  indexes: { name: string; keyPath: string | string[]; unique: boolean; multiEntry: boolean }[];
  rows: [key: Json, value: Json][];
}

/** The same as the server's `MAX_BROWSER_STORAGE_BYTES`. */
export const MAX_BYTES = 16 << 20;
export const tooLarge = () => new UnsavableError(`it is over the limit of ${MAX_BYTES >> 20} MiB`);

// These are saved before `writes.ts` patches them, so that copying does not count as the app's own activity.
const { open, deleteDatabase } = IDBFactory.prototype;
const { transaction } = IDBDatabase.prototype;

function result<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = (event) => {
      // Some browsers would report it as an error of the page.
      if (request instanceof IDBOpenDBRequest) event.preventDefault();
      reject(request.error);
    };
  });
}

export async function databaseNames(): Promise<string[]> {
  return (await indexedDB.databases()).flatMap(({ name }) => name ?? []);
}

/** Reads a database as it is before any later request changes it. Returns undefined if it does not exist. */
export async function readDatabase(name: string): Promise<Database | undefined> {
  const request = open.call(indexedDB, name);
  request.onupgradeneeded = () => request.transaction?.abort();
  const db = await result(request).catch((error: DOMException) => {
    if (error.name !== "AbortError") throw error;
  });
  if (!db) return undefined;

  const names = [...db.objectStoreNames];
  const reading = names.length > 0 ? transaction.call(db, names, "readwrite") : undefined;
  // The connection closes only when the transaction ends. Closing it now means that it can't block an upgrade.
  db.close();
  const read = await Promise.all(reading ? names.map((name) => readStore(reading.objectStore(name))) : []);
  // Aborting removes the rows that were added to read the key generators.
  reading?.abort();

  const fills: (() => Promise<void>)[] = [];
  let blobBytes = 0;
  const copy = (value: unknown) =>
    encode(value, (size, fill) => {
      blobBytes += size;
      fills.push(fill);
    });
  const stores = read.map(({ keys, values, ...store }) => ({
    ...store,
    rows: keys.map((key, row): [Json, Json] => [copy(key), copy(values[row])]),
  }));
  if (blobBytes > MAX_BYTES) throw tooLarge();
  await Promise.all(fills.map((fill) => fill()));
  return { name, version: db.version, stores };
}

async function readStore(store: IDBObjectStore) {
  const indexes = [...store.indexNames].map((name) => {
    const { keyPath, unique, multiEntry } = store.index(name);
    return { name, keyPath, unique, multiEntry };
  });
  const [keys, values, nextKey] = await Promise.all([
    result(store.getAllKeys()),
    result<unknown[]>(store.getAll()),
    // Using a key generator is the only way to read it.
    store.autoIncrement ? result(store.add({})).then(Number) : null,
  ]);
  return { name: store.name, keyPath: store.keyPath, nextKey, indexes, keys, values };
}

/** Deletes a database. This waits for as long as another page or a worker has it open. */
export async function removeDatabase(name: string) {
  await result(deleteDatabase.call(indexedDB, name));
}

/** Creates a database in one transaction, so that it is there whole or not at all. */
export async function createDatabase({ name, version, stores }: Database) {
  const request = open.call(indexedDB, name, version);
  request.onupgradeneeded = () => {
    for (const store of stores) createStore(request.result, store);
  };
  (await result(request)).close();
}

function createStore(db: IDBDatabase, { name, keyPath, nextKey, indexes, rows }: Store) {
  const store = db.createObjectStore(name, { keyPath, autoIncrement: nextKey !== null });
  if (nextKey !== null && nextKey > 1) {
    // A row with the last key that was given out moves the generator past it.
    const last = nextKey - 1;
    const nest = (inner: unknown, field: string) => ({ [field]: inner });
    if (typeof keyPath === "string") store.put(keyPath.split(".").reduceRight<unknown>(nest, last));
    else store.put({}, last);
    store.delete(last);
  }
  for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
  for (const [key, value] of rows)
    store.put(decode(value), keyPath === null ? (decode(key) as IDBValidKey) : undefined);
}
