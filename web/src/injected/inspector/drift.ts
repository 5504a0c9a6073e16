// Checks whether the app's code still works with the data that it saved in the browser. Reading a field that no row has
// proves nothing, since a migration or a new optional field does that too. It counts only if something was also lost,
// compared with how the code before the turn used the same data.

import { count } from "../../lib/format";
import type { StorageImage } from "../storage/image";
import { isId, type List, listsOf, type Place, placesOf, textsIn } from "./lists";
import type { Miss, Reads } from "./reads";

export interface Load {
  saved: StorageImage;
  /** The storage after the load. */
  left: StorageImage;
  reads: Reads;
  text: string;
}

/** How one version's code used the data. Fields are named as `path.field`. */
export interface Observation {
  places: string[];
  read: string[];
  shown: string[];
  missed: string[];
  made: string[];
  /** The places that the load wrote to. */
  rewritten: string[];
  /** The words on the page that do not come from the data. */
  words: string[];
}

export interface Drift {
  /** Identifies the problem, so that it can be recognized in a later check. */
  gist: string;
  summary: string;
  advice: string;
  stack?: string;
}

const MIGRATE =
  "The maker's saved data has this shape, and your own browser may not have it. Migrate it where it is loaded, " +
  "keeping every row, and update all that reads it.";
const BROKEN_OUTPUT = ["undefined", "NaN", "Invalid Date"];

/**
 * Compares a load with the one `before`. `isNewWay` means that the data is loaded differently, so open pages must
 * reload.
 */
export function judge(load: Load, before?: Observation): { sight: Observation; drifts: Drift[]; isNewWay: boolean } {
  const places = placesOf(load.saved);
  const lists = listsOf(places);
  const text = load.text.toLowerCase().replace(/\s+/g, " ");
  const isShown = (value: string) => text.includes(value.replace(/\s+/g, " ").slice(0, 40));
  const shownFields = (list: List) =>
    fieldsOf(list).filter((field) => list.rows.some((row) => textsIn(row[field]).some(isShown)));
  const left = new Map(placesOf(load.left).map(({ id, value }) => [id, textsIn(value)]));
  const savedTexts = new Set(places.flatMap(({ value }) => textsIn(value)));
  const savedWords = new Set([...savedTexts].flatMap(wordsOf));
  const sight: Observation = {
    places: [...load.reads.places.keys()],
    read: [...load.reads.fields],
    shown: lists.flatMap((list) => shownFields(list).map((field) => `${list.path}.${field}`)),
    missed: [...load.reads.misses.values()].map(({ path, field }) => `${path}.${field}`),
    made: [...load.reads.made],
    words: wordsOf(text).filter((word) => !savedWords.has(word)),
    rewritten: places.filter(({ id, value }) => textsIn(value).join() !== left.get(id)?.join()).map(({ id }) => id),
  };
  const ways = ["places", "missed", "made", "rewritten"] as const;
  const isNewWay = before !== undefined && ways.some((way) => sight[way].some((it) => !before[way].includes(it)));

  const kept = new Set([...left.values()].flat());
  const brokenOutput = BROKEN_OUTPUT.find(
    (word) => load.text.includes(word) && ![...savedTexts].some((saved) => saved.includes(word.toLowerCase())),
  );
  const drifts = [
    ...lists.flatMap((list) => fieldDrift(list, load.reads, sight, before, brokenOutput) ?? []),
    ...places.flatMap((place) => keyDrift(place, places, load.reads, sight, before, isShown) ?? []),
    ...places.flatMap((place) => deletionDrift(place, (value) => kept.has(value) || isShown(value)) ?? []),
  ];
  return { sight, drifts, isNewWay };
}

function fieldDrift(
  list: List,
  reads: Reads,
  now: Observation,
  before?: Observation,
  brokenOutput?: string,
): Drift | undefined {
  const has = (sight: string[], field: string) => sight.includes(`${list.path}.${field}`);
  const fields = fieldsOf(list);
  const misses = [...reads.misses.values()].filter(({ path }) => path === list.path);
  const news = misses.filter(({ field }) => !before || !has(before.missed, field));
  const drift = ({ field, stack }: Miss, summary: string) => ({
    gist: `${list.path}.${field}`,
    summary,
    advice: `Stored in ${where(list.place)}, with the fields ${fields.join(", ")}. ${MIGRATE}`,
    stack,
  });
  const { subject, verb } = describeRows(list);

  const isInEveryRow = (field: string) => list.rows.every((row) => Object.hasOwn(row, field));
  const dropped = news.find(({ field, inCopy }) => inCopy && isInEveryRow(field));
  if (dropped) {
    const summary = `${subject} ${verb("lose", "loses")} \`${dropped.field}\` on loading, but the app still reads it.`;
    return { ...drift(dropped, summary), advice: "The migration drops this field. Update the code that reads it." };
  }

  const absent = news.filter(({ field }) => !fields.includes(field));
  const [first] = absent;
  if (!first) return undefined;
  const isLost = (field: string) =>
    before
      ? (has(before.shown, field) && !has(now.shown, field)) || (has(before.read, field) && !has(now.read, field))
      : !fields.some((any) => has(now.shown, any)) &&
        !has(now.read, field) &&
        list.rows.some((row) => isProse(row[field]));
  const lost = fields.filter(isLost);
  if (lost.length > 0) {
    // If the app rejects whole rows, all their fields are lost at once. The one that it used to show is the likely old
    // name.
    const [old] = [...lost.filter((field) => before && has(before.shown, field)), ...lost];
    const wanted = [...new Set(absent.map(({ field }) => `\`${field}\``))].slice(0, 3).join(" and ");
    return drift(first, `${subject} ${verb("have", "has")} \`${old}\`, but the app now reads ${wanted}.`);
  }
  if (!brokenOutput) return undefined;
  return drift(first, `${subject} ${verb("have", "has")} no \`${first.field}\`, and the page shows “${brokenOutput}”.`);
}

/** Reports a key that the app no longer reads, if it now reads an empty one instead. */
function keyDrift(
  place: Place,
  places: Place[],
  reads: Reads,
  now: Observation,
  before: Observation | undefined,
  isShown: (text: string) => boolean,
): Drift | undefined {
  const texts = textsIn(place.value);
  if (!before?.places.includes(place.id) || reads.places.has(place.id)) return undefined;
  if (texts.length === 0 || texts.filter(isProse).some(isShown)) return undefined;
  const isNew = (id: string) => !before.places.includes(id) && !places.some((saved) => saved.id === id);
  const [id, stack] = [...reads.places].find(([id]) => isNew(id)) ?? [];
  if (!id) return undefined;
  const name = id.slice(id.indexOf(" ") + 1);
  // If the turn made a wholly different app, it is right to ignore the old data.
  const looksTheSame = before.words.filter((word) => now.words.includes(word)).length * 2 >= before.words.length;
  if (!looksTheSame && !name.includes(place.name)) return undefined;
  return {
    gist: place.id,
    summary: `Data is saved under \`${place.name}\`, but the app now looks under \`${name}\`.`,
    advice: `Stored in ${where(place)}. ${MIGRATE}`,
    stack,
  };
}

/** Reports rows that loading deleted. A row that a migration moved elsewhere does not count. */
function deletionDrift(place: Place, survives: (text: string) => boolean): Drift | undefined {
  if (place.id.startsWith("session")) return undefined;
  const isGone = (value: unknown) => {
    const words = textsIn(value).filter(isProse);
    return words.length > 0 && !words.some(survives);
  };
  const gone = listsOf([place])
    .filter(({ path }) => path.endsWith("[]"))
    .map((list) => ({ ...list, rows: list.rows.filter(isGone) }))
    .find(({ rows }) => rows.length > 0);
  if (!gone && !isGone(place.value)) return undefined;
  return {
    gist: `${place.id} wiped`,
    summary: `Opening the app deletes ${gone ? describeRows(gone).subject : `what is saved under \`${place.name}\``}.`,
    advice: `Stored in ${where(place)}. Never save over data that did not load. ${MIGRATE}`,
  };
}

/** Text that somebody may have typed, and not an id or a date. */
const isProse = (value: unknown) =>
  typeof value === "string" && /\p{L}/u.test(value) && (/\s/.test(value) || !isId(value));

const wordsOf = (text: string) => [...new Set(text.match(/\p{L}+/gu))];

const fieldsOf = ({ rows }: List) => [...new Set(rows.flatMap(Object.keys))].filter((field) => !isId(field));

function describeRows({ path, noun, rows }: List) {
  const isOne = rows.length === 1;
  const verb = (many: string, one: string) => (isOne ? one : many);
  if (!path.endsWith("[]")) return { subject: `The saved \`${noun}\``, verb };
  // From a key such as `my-app.todos.v2`.
  const plural = noun.split(/[^a-zA-Z]+/).findLast((word) => /..[^s]s$/.test(word));
  if (!plural) return { subject: `${count(rows.length, "saved row")} of \`${noun}\``, verb };
  const singular = plural.replace(/ies$/, "y").replace(/(?<=ss|sh|ch|x)es$|s$/, "");
  return { subject: `${rows.length.toLocaleString("en")} saved ${isOne ? singular : plural}`, verb };
}

function where({ id, name }: Place): string {
  return id.startsWith("database") ? `the IndexedDB store "${name}"` : `${id.split(" ")[0]}Storage under "${name}"`;
}
