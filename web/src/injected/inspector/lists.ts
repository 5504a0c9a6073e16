// Stored data as lists of rows, which is how a maker thinks of it.

import type { StorageImage } from "../storage/image";
import { decode } from "../storage/values";

export type Row = Record<string, unknown>;

/** A key of localStorage or sessionStorage, or an object store. */
export interface Place {
  id: string;
  name: string;
  value: unknown;
}

export interface List {
  /** Its place, and the way to it from there. */
  path: string;
  place: Place;
  /** What to call the rows, such as "todos". */
  noun: string;
  rows: Row[];
}

export const placeId = (area: "local" | "session" | "database", ...names: string[]) => [area, ...names].join(" ");

export function isRow(value: unknown): value is Row {
  return Object.prototype.toString.call(value) === "[object Object]";
}

export function placesOf({ local, session, databases }: StorageImage): Place[] {
  const keys = (area: "local" | "session", content: Record<string, string>) =>
    Object.entries(content).map(([name, text]) => ({ id: placeId(area, name), name, value: parsed(text) }));
  const stores = databases.flatMap((database) =>
    database.stores.map(({ name, rows }) => ({
      id: placeId("database", database.name, name),
      name,
      value: rows.map(([, value]) => decode(value)),
    })),
  );
  return [...keys("local", local), ...keys("session", session ?? {}), ...stores];
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Calls `visit` once for each row in a value, inner rows first. The items of an array share a path. */
export function eachRow(value: unknown, path: string, visit: (row: Row, path: string) => void, seen = new Set()) {
  if (seen.has(value)) return;
  if (Array.isArray(value)) {
    seen.add(value);
    for (const item of value) eachRow(item, `${path}[]`, visit, seen);
  } else if (isRow(value)) {
    seen.add(value);
    for (const [field, inner] of Object.entries(value)) {
      eachRow(inner, isId(field) ? `${path}[]` : `${path}.${field}`, visit, seen);
    }
    visit(value, path);
  }
}

/** An object whose keys are numbers, dates or ids is a list too. */
export const isId = (key: string) => /^\d|\d{3}|\d.*\d.*\d/.test(key);

export function listsOf(places: Place[]): List[] {
  const lists = new Map<string, List>();
  for (const place of places) {
    eachRow(place.value, place.id, (row, path) => {
      const inner = path.slice(place.id.length).match(/[^.[\]]+(?=(\[\])*$)/)?.[0];
      const list = lists.get(path) ?? { path, place, noun: inner ?? place.name, rows: [] };
      list.rows.push(row);
      lists.set(path, list);
    });
  }
  return [...lists.values()];
}

/** Every string in a value, in lower case. */
export function textsIn(value: unknown, seen = new Set()): string[] {
  if (typeof value === "string") return value.trim() ? [value.trim().toLowerCase()] : [];
  if (seen.has(value) || !(Array.isArray(value) || isRow(value))) return [];
  seen.add(value);
  return Object.values(value).flatMap((inner) => textsIn(inner, seen));
}
