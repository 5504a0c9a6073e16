// Records which stored fields the app reads, and which it asks for but does not find. Rows stay ordinary objects,
// because IndexedDB refuses a proxy. Their fields become accessors, and their prototype becomes a proxy, which sees the
// read of any other field.

import { patch } from "../storage/writes";
import { eachRow, isId, isRow, placeId } from "./lists";

export interface Miss {
  path: string;
  field: string;
  /** Whether it was missing in something that the app made from a saved row. */
  inCopy: boolean;
  stack: string;
}

export interface Reads {
  /** The keys and object stores that were read, each with the stack of its first read. */
  places: Map<string, string>;
  /** The fields that were read, as `path.field`. */
  fields: Set<string>;
  misses: Map<string, Miss>;
  /** The fields of what the app made from saved rows, named likewise. */
  made: Set<string>;
}

/** Properties that libraries look for on any object. A miss of one of these means nothing. */
const PROBES = /^(toJSON|then|length|nodeType|[_$@].*)$/;

export function watchReads() {
  const seen: Reads = { places: new Map(), fields: new Set(), misses: new Map(), made: new Set() };
  const paths = new WeakMap<object, string>();
  const realPrototypes = new WeakMap<object, object>();
  const storedTexts = new Map<string, string>();
  let isOn = true;
  Object.assign(Error, { stackTraceLimit: 40 });

  function watchMisses(holder: object, path: string, inCopy: boolean) {
    const real = Array.isArray(holder) ? Array.prototype : Object.prototype;
    if (Object.getPrototypeOf(holder) !== real || !Object.isExtensible(holder)) return;
    function note(field: string | symbol) {
      if (!isOn || typeof field !== "string" || field in real || PROBES.test(field) || isId(field)) return;
      const id = `${path}.${field} ${inCopy}`;
      if (!seen.misses.has(id)) seen.misses.set(id, { path, field, inCopy, stack: new Error().stack ?? "" });
    }
    const prototype = new Proxy(real, {
      get(target, field, receiver) {
        note(field);
        return Reflect.get(target, field, receiver);
      },
      has(target, field) {
        note(field);
        return field in target;
      },
    });
    realPrototypes.set(prototype, real);
    paths.set(Object.setPrototypeOf(holder, prototype), path);
  }

  function watchValue<T>(value: T, root: string): T {
    if (!isOn || paths.has(value as object)) return value;
    eachRow(value, root, (row, path) => {
      for (let [field, content] of Object.entries(row)) {
        const get = () => {
          if (isOn) seen.fields.add(`${path}.${field}`);
          return content;
        };
        const set = (next: unknown) => {
          content = next;
        };
        Object.defineProperty(row, field, { get, set });
      }
      watchMisses(row, path, false);
    });
    // For code that now expects the list inside an object.
    if (Array.isArray(value)) watchMisses(value, `${root}[]`, false);
    return value;
  }

  function notePlace(id: string): string {
    if (isOn && !seen.places.has(id)) seen.places.set(id, new Error().stack ?? "");
    return id;
  }

  // State libraries tell plain objects by their prototype.
  patch(Object, "getPrototypeOf", (call) => realPrototypes.get(call()) ?? call());
  patch(Storage.prototype, "getItem", (call, area, [key]) => {
    const [text, id] = [call(), notePlace(placeId(area === sessionStorage ? "session" : "local", key))];
    if (text !== null) storedTexts.set(text, id);
    return text;
  });
  // For `localStorage.todos`, which calls no method.
  for (const [key, text] of Object.entries(localStorage)) storedTexts.set(text, placeId("local", key));
  patch(JSON, "parse", (call, _, [text]) => {
    const id = storedTexts.get(text);
    return id === undefined ? call() : watchValue(call(), notePlace(id));
  });
  // Saving a row is not using its fields.
  patch(JSON, "stringify", (call) => {
    const wasOn = isOn;
    isOn = false;
    try {
      return call();
    } finally {
      isOn = wasOn;
    }
  });
  patch(Array.prototype, "map", (call, rows) => {
    const copies = call();
    copies.forEach((copy, index) => {
      const path = paths.get(rows[index]);
      if (!path || !isRow(copy) || paths.has(copy) || Object.hasOwn(copy, "$$typeof")) return;
      for (const field of Object.keys(copy)) seen.made.add(`${path}.${field}`);
      watchMisses(copy, path, true);
    });
    return copies;
  });

  function storeOf(source: IDBObjectStore | IDBIndex): string {
    const store = source instanceof IDBIndex ? source.objectStore : source;
    return notePlace(placeId("database", store.transaction.db.name, store.name));
  }
  patchGetter(IDBRequest.prototype, "result", (value, { source }) => {
    if (!source || source instanceof IDBCursor) return value;
    return watchValue(value, Array.isArray(value) ? storeOf(source) : `${storeOf(source)}[]`);
  });
  patchGetter(IDBCursorWithValue.prototype, "value", (value, { source }) => watchValue(value, `${storeOf(source)}[]`));

  return {
    seen,
    stop() {
      isOn = false;
    },
  };
}

function patchGetter<T extends object>(owner: T, name: keyof T, after: (value: unknown, self: T) => unknown) {
  const read = Object.getOwnPropertyDescriptor(owner, name)?.get;
  Object.defineProperty(owner, name, {
    get(this: T) {
      return after(read?.call(this), this);
    },
  });
}

/** The page's text, and what its fields hold. */
export function shownText(): string {
  const fields = document.querySelectorAll<HTMLInputElement>("input, textarea");
  // biome-ignore lint/performance/useDomNodeTextContent: only what is rendered counts as shown
  return [document.body?.innerText ?? "", ...Array.from(fields, ({ value }) => value)].join("\n");
}
