// Observes the app's writes to storage, and can block them. It patches the methods of the browser's own objects.

import { type Database, readDatabase } from "./databases";
import { readImage, type StorageImage } from "./image";

type Method = (...args: never[]) => unknown;

/** Wraps a method in `around`, whose first argument calls the original. */
export function patch<T extends object, K extends keyof T>(
  owner: T,
  name: K,
  around: T[K] extends (...args: infer Args) => infer Result
    ? (call: () => Result, self: T, args: Args) => Result
    : never,
) {
  owner[name] = new Proxy(owner[name] as Method, {
    apply: (method, self, args) => around(() => Reflect.apply(method, self, args), self, args),
  }) as T[K];
}

/** Reports writes. It misses `localStorage.note = "…"`, which calls no method, and writes made by a worker. */
export function watchWrites(onWrite: (where: "area" | "database") => void) {
  for (const name of ["setItem", "removeItem", "clear"] as const) {
    patch(Storage.prototype, name, (call: () => void) => {
      call();
      onWrite("area");
    });
  }
  const written = () => onWrite("database");
  patch(IDBDatabase.prototype, "transaction", (call) => {
    const transaction = call();
    if (transaction.mode === "readwrite") transaction.addEventListener("complete", written);
    return transaction;
  });
  patch(IDBFactory.prototype, "open", (call) => {
    const request = call();
    request.addEventListener("upgradeneeded", () => request.transaction?.addEventListener("complete", written));
    return request;
  });
  patch(IDBFactory.prototype, "deleteDatabase", (call) => {
    const request = call();
    request.addEventListener("success", written);
    return request;
  });
}

/**
 * Reads the storage as the page found it, however soon the app changes it. Call this before any of the app's code runs.
 */
export async function readInitialImage(): Promise<StorageImage> {
  const reads = new Map<string, Promise<Database | undefined>>();
  const names: string[] = [];
  let isDone = false;
  function read(name: string) {
    const reading = reads.get(name) ?? readDatabase(name);
    reads.set(name, reading);
    names.push(name);
    return reading;
  }
  // A database serves requests in order, so a read that is asked for first sees none of the app's changes.
  for (const method of ["open", "deleteDatabase"] as const) {
    patch(
      IDBFactory.prototype,
      method,
      (call: () => IDBOpenDBRequest, _: IDBFactory, [name]: [string, ...unknown[]]) => {
        if (!isDone) read(String(name)).catch(() => {});
        return call();
      },
    );
  }
  try {
    return await readImage(read, names);
  } finally {
    isDone = true;
    reads.clear();
  }
}

/** From now on this page's writes are dropped: its state is older than what is stored. */
export function stopWrites() {
  for (const name of ["setItem", "removeItem", "clear"] as const) patch(Storage.prototype, name, () => {});
  for (const name of ["localStorage", "sessionStorage"] as const) {
    const readOnlyStub = { getItem: () => null, key: () => null, setItem() {}, removeItem() {}, clear() {}, length: 0 };
    Object.defineProperty(window, name, { value: readOnlyStub, configurable: true });
  }
  patch(IDBDatabase.prototype, "transaction", (call) => {
    const transaction = call();
    if (transaction.mode === "readwrite") queueMicrotask(() => transaction.abort());
    return transaction;
  });
}
