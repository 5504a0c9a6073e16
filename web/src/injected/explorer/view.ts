// The page as it is now: its controls, and what is plainly wrong with it.

import { texts } from "../../picker/names";
import { type Control, listControls } from "./controls";
import { FRAME, openingTag, pageOf, type Symptom, tagPath, visible } from "./page";

interface View {
  address: string;
  page: string;
  controls: Control[];
  symptoms: Symptom[];
  /** A hash for each kind of element on this page. One that is new calls for an audit. */
  parts: number[];
  /** A hash of the content's structure and headings, which its rows do not change. */
  shape: number;
}

/** The press that has led here. */
interface Arrival {
  pressed: string;
  from: string;
  /** The shape of the first page. */
  home: number | null;
}

const BROKEN_VALUE = /\b(NaN|undefined|Invalid Date)\b|NaN(?=[a-z]{1,3}\b)|\[object Object\]/;
const NOT_FOUND = /\b404\b|not found|(does not|doesn.t) exist|no such page|(can|could)(not| not|n?.t) find/i;
const MAX_NOTICE_CHARS = 70;
const MAX_ELEMENTS = 3_000;

export async function look(arrival: Arrival | null): Promise<View> {
  const page = pageOf(location);
  const main = visible(document, "main")[0] ?? document.body;
  // Within a <main>, a header is the page's own.
  const content = visible(main, "*").filter(
    (element) => !element.closest(main === document.body ? FRAME : "nav, footer"),
  );
  const paths = (elements: Element[]) => [...new Set(elements.slice(0, MAX_ELEMENTS).map(tagPath))];
  const kindOf = (element: Element) => hash(`${page} ${tagPath(element)} ${getComputedStyle(element).color}`);
  const headings = visible(main, "h1, h2").map(({ textContent }) => textContent.replace(/\d/g, ""));
  const shape = hash(`${paths(content).sort()} ${headings}`);
  const wrong =
    blank(page, content, main) ??
    emptyTab(page) ??
    (arrival && arrival.from !== page ? deadLink(page, arrival, content, shape) : undefined);
  return {
    address: location.pathname + location.search + location.hash,
    page,
    controls: listControls(),
    symptoms: wrong ? [wrong] : await brokenValues(page),
    parts: [...new Set(visible(document.body, "*").slice(0, MAX_ELEMENTS).map(kindOf))],
    shape,
  };
}

function ownText(element: Element): string {
  return [...element.childNodes].map((node) => (node instanceof Text ? node.data : "")).join("");
}

function blank(page: string, content: Element[], main: Element): Symptom | undefined {
  const media = "img, svg, canvas, video, iframe, input, button, select, textarea, progress, [aria-busy=true]";
  const isPainted = (element: Element) => {
    const { width, height } = element.getBoundingClientRect();
    const { backgroundColor, borderWidth } = getComputedStyle(element);
    return height > 1 && width < innerWidth * 0.95 && (backgroundColor !== "rgba(0, 0, 0, 0)" || borderWidth !== "0px");
  };
  const shows = (element: Element) => ownText(element).trim() !== "" || element.matches(media) || isPainted(element);
  if (ownText(main).trim() || content.some(shows) || document.querySelector("dialog[open]")) return;
  // Some small apps are all in a header.
  if (page === "/" && texts(document.body).length > 0) return;
  const detail = "Its main part has no text, image or control, and nothing was thrown.";
  return { key: `blank: ${page}`, summary: `The page ${page} is blank.`, detail };
}

function emptyTab(page: string): Symptom | undefined {
  const panels = visible(document, "[role=tabpanel]");
  const name = visible(document, "[role=tab][aria-selected=true]")[0]?.textContent.trim();
  if (!name || panels.length === 0 || panels.some((panel) => panel.childNodes.length > 0)) return;
  return {
    key: `blank: ${page} ${name}`,
    summary: `The tab “${name}” of ${page} is blank.`,
    detail: "Its panel is empty.",
  };
}

/** A single-page app answers every address, with a notice or with its first page. */
function deadLink(page: string, { pressed, home }: Arrival, content: Element[], shape: number): Symptom | undefined {
  const text = content.map(ownText).join(" ").replace(/\s+/g, " ").trim();
  const asksToSignIn = /\b(sign|log) ?in\b/i.test(text) || visible(document, "[type=password]").length > 0;
  // A link such as "Classes" may well be another name for the first page, and "#/done" a filter of it.
  const prose = page.includes("#")
    ? text
    : content
        .filter((it) => !it.closest("a"))
        .map(ownText)
        .join(" ");
  const words = pressed.toLowerCase().match(/\p{L}{3,}/gu) ?? [];
  const fitsHome = words.some((word) => `home start back all ${prose.toLowerCase()}`.includes(word.slice(0, 5)));
  const isNotice = (line: string) => line.length < MAX_NOTICE_CHARS && NOT_FOUND.test(line);
  const isMissing = text.length < 4 * MAX_NOTICE_CHARS && content.map(ownText).some(isNotice);
  if (page === "/" || !(isMissing || (shape === home && !fitsHome && !asksToSignIn))) return;
  return {
    key: `dead link: ${page}`,
    summary: `“${pressed}” leads to ${page}, which does not exist.`,
    detail: isMissing ? `The page says: ${text}` : "That address shows the app's first page again.",
  };
}

async function brokenValues(page: string): Promise<Symptom[]> {
  const shown = (element: Element) => (element instanceof HTMLInputElement ? element.value : ownText(element).trim());
  const symptoms = new Map<string, Symptom>();
  for (const element of visible(document.body, ":not(code, pre, kbd, samp, textarea, pre *, code *)")) {
    const [text, word] = [shown(element), BROKEN_VALUE.exec(shown(element))?.[0]];
    if (!word || symptoms.has(word) || text.split(/\s+/).length > 14 || (await isWritten(text, word))) continue;
    const summary = `The page ${page} shows “${text.slice(0, 80)}” in place of a value.`;
    symptoms.set(word, { key: `shows ${word}: ${page}`, summary, detail: `It is in ${openingTag(element)}` });
  }
  return [...symptoms.values()];
}

/** Whether the app's own code spells the text out, as a quiz about JavaScript would. */
async function isWritten(text: string, word: string): Promise<boolean> {
  const urls = performance.getEntriesByType("resource").map(({ name }) => new URL(name));
  const own = urls.filter(
    ({ origin, pathname }) =>
      origin === location.origin && /^(?!.*(node_modules|\/@)).*\.([jt]sx?|vue|svelte|json)$/.test(pathname),
  );
  const read = (url: URL | string) =>
    fetch(url, { cache: "force-cache" }).then(
      (reply) => reply.text(),
      () => "",
    );
  const code = (await Promise.all([location.pathname, ...own].map(read))).join("\n");
  if (text === word) return new RegExp(`(?<![=!]= ?)["'>]${word.replace(/[[\]]/g, "\\$&")}["'<]`).test(code);
  return code.includes(text) || code.includes(JSON.stringify(text));
}

function hash(text: string): number {
  return [...text].reduce((sum, letter) => (Math.imul(sum, 31) + letter.charCodeAt(0)) >>> 0, 0);
}
