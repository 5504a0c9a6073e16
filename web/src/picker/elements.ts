import { domToBlob } from "modern-screenshot";
import { MAX_SUMMARY_CHARS, MAX_TEXTS, type Picked } from "./messages";
import { placesOf } from "./places";

const LONGEST_SIDE = 1_200;
const ASSET_TIMEOUT_MS = 3_000;

/** The element that an event would pick. Anything inside an SVG counts as the whole SVG. */
export function elementAt(target: EventTarget | null): Element | null {
  return target instanceof Element && document.body.contains(target) ? (target.closest("svg") ?? target) : null;
}

/** Where an arrow key leads: up and down through what has content of its own, left and right out and in. */
export function elementBeside(from: Element | null, key: string): Element | undefined {
  const seen = [...document.body.querySelectorAll(":not(svg *)")].filter(isVisible);
  const stops = seen.filter((each) => each === from || hasOwnContent(each));
  if (!from?.isConnected) return stops.find((each) => each.getBoundingClientRect().bottom > 0) ?? seen[0];
  if (key === "ArrowLeft") return seen.findLast((each) => each !== from && each.contains(from));
  if (key === "ArrowRight") return seen.find((each) => each !== from && from.contains(each));
  return stops[stops.indexOf(from) + (key === "ArrowUp" ? -1 : 1)];
}

function isVisible(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  return width > 1 && height > 1 && getComputedStyle(element).visibility === "visible";
}

function hasOwnContent(element: Element): boolean {
  return ownTexts(element).length > 0 || element.matches("a, button, input, select, textarea, img, svg, canvas, video");
}

function ownTexts(element: Element): string[] {
  const texts = element.matches("input, textarea")
    ? [element.getAttribute("placeholder") ?? ""]
    : [...element.childNodes].filter((node) => node instanceof Text).map(({ data }) => data);
  return texts.filter((text) => text.trim());
}

export async function describe(element: Element): Promise<Picked> {
  const { top, bottom } = element.getBoundingClientRect();
  // A heading is often far wider than its words, and the card belongs by the words.
  const contents = new Range();
  contents.selectNodeContents(element);
  const { left, right } = (
    ownTexts(element).length > 0 && element.firstChild ? contents : element
  ).getBoundingClientRect();
  // biome-ignore lint/performance/useDomNodeTextContent: what is on the screen is wanted, with its breaks
  const shown = element instanceof HTMLElement ? element.innerText : "";
  return {
    tag: element.localName,
    texts: ownTexts(element).slice(0, MAX_TEXTS),
    summary: shown.replace(/\s+/g, " ").trim().slice(0, MAX_SUMMARY_CHARS),
    anchor: { top: top / innerHeight, bottom: bottom / innerHeight, middle: (left + right) / 2 / innerWidth },
    places: await placesOf(element),
  };
}

export function draw(element: Element): Promise<Blob | null> {
  const { width, height } = element.getBoundingClientRect();
  const scale = Math.min(2, LONGEST_SIDE / Math.max(width, height, 1));
  const style = { margin: "0", backgroundColor: backdrop(element) };
  return domToBlob(element, { scale, style, timeout: ASSET_TIMEOUT_MS }).catch(() => null);
}

/** The nearest background colour. Most elements are transparent, and white text would vanish from their picture. */
function backdrop(element: Element | null): string {
  if (!element) return "#fff";
  const { backgroundColor } = getComputedStyle(element);
  return backgroundColor === "rgba(0, 0, 0, 0)" ? backdrop(element.parentElement) : backgroundColor;
}
