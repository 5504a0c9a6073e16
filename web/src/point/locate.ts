import type { JSXElement, Node } from "@babel/types";
import type { Picked, Place } from "../picker/messages";
import { elementsIn, type Literal, literalsIn, nameOf, parseFile, propsBehind, spans, tagOf, valuesOf } from "./jsx";

export interface Located {
  /** As `file:line`, from the element's own JSX outwards. */
  places: string[];
  /** For each of the element's texts, where it is written. Null if it is computed, or comes from data. */
  literals: ({ file: string; literal: Literal } | null)[];
}

const words = (text: string) => text.replace(/\s+/g, " ").trim();

/** Finds a picked element in the app's files as they are now. Only what is found there can be retyped. */
export function locate(
  { tag, texts, places }: Pick<Picked, "tag" | "texts" | "places">,
  files: Map<string, string>,
): Located {
  const located: Located = { places: [], literals: texts.map(() => null) };
  let props = new Set([tag === "input" || tag === "textarea" ? "placeholder" : "children"]);

  for (const place of places) {
    const source = files.get(place.file);
    const wanted = texts.map((text, index) => (located.literals[index] ? "" : words(text)));
    const shows = (element: JSXElement) => match(element, props, wanted).some(Boolean);
    const found = source !== undefined && findElement(place, source, shows);
    if (!found) break;
    const { element, isGuess } = found;
    located.places.push(`${place.file}:${element.loc?.start.line}`);
    if (isGuess) break;
    match(element, props, wanted).forEach((literal, index) => {
      if (literal) located.literals[index] = { file: place.file, literal };
    });
    // What is not written here may be written where the component is used, as in `<Button>Save</Button>`.
    props = propsBehind(element, props);
  }
  return located;
}

/**
 * Finds a rendered element in the file as it is now. It goes by the component, the tag and the element's rank among
 * those with that tag, which survive most edits. If the ranks have shifted and the text does not single it out, the
 * result is a guess: good enough to tell the agent, but not to edit.
 */
function findElement(place: Place, source: string, shows: (element: JSXElement) => boolean) {
  const statement = parseFile(place.file, place.source).find((node) => spans(node, place.offset));
  const ran = statement && elementsIn(statement).findLast((element) => spans(element, place.offset));
  if (!ran) return null;
  const peersIn = (node?: Node) => (node ? elementsIn(node).filter((each) => tagOf(each) === tagOf(ran)) : []);
  const before = peersIn(statement);
  const isSame = (node: Node) => nameOf(node) === nameOf(statement) && peersIn(node).length > 0;
  const now = source === place.source ? before : peersIn(parseFile(place.file, source).find(isSame));

  const ranked = now[before.indexOf(ran)] ?? now.at(-1);
  if (!ranked) return null;
  const ranksHold = now.length === before.length;
  if (ranksHold && (place.isCurrent || shows(ranked))) return { element: ranked, isGuess: false };
  const [only, another] = now.filter(shows);
  return only && !another ? { element: only, isGuess: false } : { element: ranked, isGuess: !ranksHold };
}

/** Pairs each text with a literal. A literal is used once, so repeated texts keep their order. */
function match(element: JSXElement, props: Set<string>, texts: string[]): (Literal | undefined)[] {
  const isCode = ["script", "style"].includes(tagOf(element) ?? "");
  const unused = isCode ? [] : valuesOf(element, props).flatMap((value) => literalsIn(value));
  return texts.map((text) => {
    const index = text ? unused.findIndex(({ value }) => words(value) === text) : -1;
    return index < 0 ? undefined : unused.splice(index, 1)[0];
  });
}
