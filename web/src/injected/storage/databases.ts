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
  /** What its key generator gives next, if it has one. */
  nextKey: number | null;
  indexes: { name: string; keyPath: string | string[]; unique: boolean; multiEntry: boolean }[];
  rows: [key: Json, value: Json][];
}

/** As the server's `MAX_BROWSER_STORAGE_BYTES`. */
export const MAX_BYTES = 16 << 20;
export const tooLarge = () => new UnsavableError(`it is over the limit of ${MAX_BYTES >> 20} MiB`);

// Taken before they are patched, so that copying does not look like the app's own work.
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

/** The database as it is before any request that is made after this call. Nothing if there is none. */
export async function readDatabase(name: string): Promise<Database | undefined> {
  const request = open.call(indexedDB, name);
  request.onupgradeneeded = () => request.transaction?.abort();
  const db = await result(request).catch((error: DOMException) => {
    if (error.name !== "AbortError") throw error;
  });
  if (!db) return undefined;

  const names = [...db.objectStoreNames];
  const reading = names.length > 0 ? transaction.call(db, names, "readwrite") : undefined;
  // It closes once the transaction ends, and until then stands in the way of no upgrade.
  db.close();
  const read = await Promise.all(reading ? names.map((name) => readStore(reading.objectStore(name))) : []);
  // This takes back the rows that the key generators were read with.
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

/** Waits for as long as another page or a worker has it open. */
export async function removeDatabase(name: string) {
  await result(deleteDatabase.call(indexedDB, name));
}

/** In one transaction, so that it is there whole or not at all. */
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
