import { expect, test, vi } from "vitest";
import { batched } from "./batch";

test("loads keys together, a few at a time, and leaves out those given up", async () => {
  const load = vi.fn(async (keys: number[]) => keys.map((key) => key * 10));
  const get = batched(load, { waitMs: 0, atMost: 2 });
  void get(9, AbortSignal.abort());
  expect(await Promise.all([1, 2, 3].map((key) => get(key, new AbortController().signal)))).toEqual([10, 20, 30]);
  expect(load.mock.calls).toEqual([[[1, 2]], [[3]]]);
});
