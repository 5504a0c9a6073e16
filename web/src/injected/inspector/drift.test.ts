import { expect, test } from "vitest";
import type { StorageImage } from "../storage/image";
import { judge } from "./drift";

const image = (local: Record<string, unknown>): StorageImage => ({
  local: Object.fromEntries(Object.entries(local).map(([key, value]) => [key, JSON.stringify(value)])),
  session: null,
  databases: [],
});

const BOOKS = [
  { id: "a81x92k3", name: "Emma", author: "Austen", note: "Lent out", read: true },
  { id: "b72y83l4", name: "Ulysses", author: "Joyce", note: "", read: false },
];
const saved = image({ "shelf.books.v1": BOOKS });

interface Behaviour {
  key?: string;
  read?: string;
  missed?: string;
  text?: string;
  left?: StorageImage;
}

function load({ key = "shelf.books.v1", read = "id name author read", missed = "", text, left = saved }: Behaviour) {
  const path = `local ${key}[]`;
  const misses = (missed.match(/\w+/g) ?? []).map((field) => ({ path, field, inCopy: false, stack: "" }));
  const reads = {
    places: new Map([[`local ${key}`, ""]]),
    fields: new Set(read.split(" ").map((field) => `${path}.${field}`)),
    misses: new Map(misses.map((miss) => [miss.field, miss])),
    made: new Set<string>(),
  };
  return { saved, left, reads, text: text ?? "My shelf: EMMA by Austen, ULYSSES by Joyce" };
}

test.each<[string, Behaviour, string[]]>([
  ["a new optional field, beside a note that was never shown", { missed: "rating" }, []],
  ["a migration to another key", { missed: "title", left: image({ library: BOOKS }) }, []],
  ["a field that is no longer shown", { read: "id name read", text: "Emma, Ulysses" }, []],
  ["another app altogether", { key: "breathe", text: "Sit for five minutes" }, []],
  [
    "one of two texts renamed",
    { missed: "writer", text: "Emma by, Ulysses by" },
    ["2 saved books have `author`, but the app now reads `writer`."],
  ],
  [
    "a switch renamed",
    { read: "id name author", missed: "finished" },
    ["2 saved books have `read`, but the app now reads `finished`."],
  ],
  [
    "a new field that is not optional",
    { missed: "price", text: "Emma Austen $NaN" },
    ["2 saved books have no `price`, and the page shows “NaN”."],
  ],
  [
    "a key renamed",
    { key: "library", text: "My shelf: no books yet" },
    ["Data is saved under `shelf.books.v1`, but the app now looks under `library`."],
  ],
  [
    "a row dropped",
    { text: "Emma by Austen", left: image({ "shelf.books.v1": BOOKS.slice(0, 1) }) },
    ["Opening the app deletes 1 saved book."],
  ],
])("%s", (_, behaviour, summaries) => {
  const before = judge(load({}));
  expect(judge(load({}), before.sight)).toMatchObject({ drifts: [], isNewWay: false });
  expect(judge(load(behaviour), before.sight).drifts.map(({ summary }) => summary)).toEqual(summaries);
});

test("with nothing to compare with, only rows that show no text are reported", () => {
  expect(judge(load({ missed: "rating" })).drifts).toEqual([]);
  expect(judge(load({ read: "id", missed: "title", text: "" })).drifts).toHaveLength(1);
});
