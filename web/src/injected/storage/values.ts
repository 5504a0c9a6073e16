// What IndexedDB can hold, as JSON. Plain data stays as it is, and all else becomes `{ $: kind, v: content }`.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** The storage can't be saved. The message completes a sentence for the maker, as in "it holds a CryptoKey". */
export class UnsavableError extends Error {}

type View = new (buffer: ArrayBuffer, offset: number, length: number) => ArrayBufferView;

const kindOf = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);

/**
 * Encodes a value as JSON. Reading a Blob is asynchronous, so for each one `later` gets a function that fills it in.
 */
export function encode(root: unknown, later: (size: number, fill: () => Promise<void>) => void): Json {
  const seen = new Map<object, number>();
  const tag = ($: string, v: Json): Json => ({ $, v });

  function walk(value: unknown): Json {
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "number") {
      if (Object.is(value, -0)) return tag("Number", "-0");
      return Number.isFinite(value) ? value : tag("Number", String(value));
    }
    if (typeof value === "bigint") return tag("BigInt", String(value));
    if (typeof value !== "object") return tag("undefined", null);

    const earlier = seen.get(value);
    if (earlier !== undefined) return tag("Ref", earlier);
    seen.set(value, seen.size);

    if (Array.isArray(value)) return Array.from(value, walk);
    if (value instanceof Date) return tag("Date", value.toJSON());
    if (value instanceof RegExp) return tag("RegExp", [value.source, value.flags]);
    if (value instanceof Map) return tag("Map", [...value].map(walkEach));
    if (value instanceof Set) return tag("Set", walkEach([...value]));
    if (value instanceof Error) return tag("Error", [value.name, value.message, value.stack ?? ""]);
    if (value instanceof ArrayBuffer) return tag("ArrayBuffer", toBase64(value));
    if (ArrayBuffer.isView(value)) {
      const length = "length" in value ? Number(value.length) : value.byteLength;
      return tag(kindOf(value), [walk(value.buffer), value.byteOffset, length]);
    }
    if (value instanceof Blob) {
      const parts = ["", value.type, ...(value instanceof File ? [value.name, value.lastModified] : [])];
      later(value.size, async () => {
        parts[0] = toBase64(await value.arrayBuffer());
      });
      return tag(kindOf(value), parts);
    }
    if (kindOf(value) !== "Object") throw new UnsavableError(`it holds a ${kindOf(value)}, which can't be copied`);
    const fields = Object.fromEntries(Object.entries(value).map(([name, field]) => [name, walk(field)]));
    return Object.hasOwn(fields, "$") ? tag("Object", fields) : fields;
  }
  const walkEach = (values: unknown[]) => values.map(walk);
  return walk(root);
}

export function decode(root: Json): unknown {
  const seen: unknown[] = [];
  // Objects are numbered as `encode` met them: each before what it holds.
  const meet = <T>(value: T) => seen[seen.push(value) - 1] as T;

  function object(fields: Record<string, Json>) {
    const made = meet({});
    for (const [name, field] of Object.entries(fields)) {
      // Assigning to `__proto__` would make no field.
      Object.defineProperty(made, name, { value: walk(field), enumerable: true, writable: true, configurable: true });
    }
    return made;
  }

  function walk(json: Json): unknown {
    if (json === null || typeof json !== "object") return json;
    if (Array.isArray(json)) {
      const list = meet<unknown[]>([]);
      for (const item of json) list.push(walk(item));
      return list;
    }
    if (!Object.hasOwn(json, "$")) return object(json);
    const { $: kind, v } = json as { $: string; v: never };
    switch (kind) {
      case "undefined":
        return undefined;
      case "Number":
        return Number(v);
      case "BigInt":
        return BigInt(v);
      case "Ref":
        return seen[v];
      case "Object":
        return object(v);
      case "Date":
        return meet(new Date(v ?? Number.NaN));
      case "RegExp":
        return meet(new RegExp(v[0], v[1]));
      case "Error":
        return meet(Object.assign(new Error(v[1]), { name: v[0], stack: v[2] }));
      case "ArrayBuffer":
        return meet(fromBase64(v));
      case "Blob":
        return meet(new Blob([fromBase64(v[0])], { type: v[1] }));
      case "File":
        return meet(new File([fromBase64(v[0])], v[2], { type: v[1], lastModified: v[3] }));
      case "Map": {
        const map = meet(new Map());
        for (const [key, value] of v as [Json, Json][]) map.set(walk(key), walk(value));
        return map;
      }
      case "Set": {
        const set = meet(new Set());
        for (const item of v as Json[]) set.add(walk(item));
        return set;
      }
      default: {
        if (!/^(DataView|\w+\d\w*Array)$/.test(kind)) throw new Error(`${kind} is no kind of stored value`);
        const place = seen.push(undefined) - 1;
        seen[place] = new (Reflect.get(globalThis, kind) as View)(walk(v[0]) as ArrayBuffer, v[1], v[2]);
        return seen[place];
      }
    }
  }
  return walk(root);
}

function toBase64(buffer: ArrayBuffer): string {
  const bytes = new Uint8Array(buffer);
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(text);
}

function fromBase64(text: string): ArrayBuffer {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes.buffer;
}
