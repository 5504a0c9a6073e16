import { expect, test } from "vitest";
import { decode, encode, UnsavableError } from "./values";

async function throughJson<T>(value: T): Promise<T> {
  const fills: Promise<void>[] = [];
  const encoded = encode(value, (_, fill) => fills.push(fill()));
  await Promise.all(fills);
  return decode(JSON.parse(JSON.stringify(encoded))) as T;
}

test("values come back as they were", async () => {
  const value = {
    plain: [null, true, 1.5, "half an emoji: \ud83d", { $: "Date", v: 1 }, JSON.parse('{"__proto__": 1}')],
    odd: [undefined, -0, Number.NaN, Number.NEGATIVE_INFINITY, 2n ** 80n, /a\/b/giu, new Date(5), new Date("never")],
    map: new Map<unknown, unknown>([[{ a: 1 }, new Set([1, new Date(7)])]]),
    bytes: [new Uint8Array(20_000).fill(255), new BigInt64Array([-1n]), new DataView(new ArrayBuffer(8), 2, 4)],
  };
  expect(await throughJson(value)).toEqual(value);
});

test("what was shared stays shared", async () => {
  const buffer = new ArrayBuffer(8);
  const ring = { views: [new Uint8Array(buffer, 4), new Float32Array(buffer)], day: new Date(1), list: [] as object[] };
  ring.list.push(ring.day, ring);
  const copy = await throughJson(ring);
  expect(copy.list[0]).toBe(copy.day);
  expect(copy.list[1]).toBe(copy);
  expect(copy.views[0]?.buffer).toBe(copy.views[1]?.buffer);
  expect(copy.views[0]?.byteOffset).toBe(4);
});

test("files keep their bytes and names", async () => {
  const file = await throughJson(new File(["é"], "a.txt", { type: "text/plain", lastModified: 9 }));
  expect([await file.text(), file.name, file.type, file.lastModified]).toEqual(["é", "a.txt", "text/plain", 9]);
});

test("a value that can't be copied is named", async () => {
  const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, false, ["encrypt"]);
  await expect(throughJson({ key })).rejects.toEqual(new UnsavableError("it holds a CryptoKey, which can't be copied"));
});
