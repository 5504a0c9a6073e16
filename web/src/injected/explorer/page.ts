// What the explorer's other parts need to know about the document.

/** Something that looks wrong. `key` stays the same for as long as the fault does. */
export interface Symptom {
  key: string;
  summary: string;
  detail: string;
  /** The elements at fault. Two pages that share a header have the same. */
  element?: string;
}

/** What stays the same from page to page. */
export const FRAME = "header, nav, footer, aside";

export function isVisible(element: Element): boolean {
  return element.checkVisibility({ visibilityProperty: true });
}

export function visible<E extends Element = HTMLElement>(root: ParentNode, selector: string): E[] {
  return [...root.querySelectorAll<E>(selector)].filter(isVisible);
}

/** One name for all pages of a kind: `/notes/3` and `/notes/4` are both `/notes/:id`. */
export function pageOf({ pathname, hash }: { pathname: string; hash: string }): string {
  const route = hash.startsWith("#/") && hash !== "#/" ? hash.replace(/\?.*/, "") : "";
  return (pathname + route).replace(/\/[^/#]*\d[^/#]*/g, "/:id");
}

/** The tags from the body down to an element. The rows of a list share them. */
export function tagPath(element: Element): string {
  const { parentElement, localName } = element;
  return parentElement && parentElement !== document.body ? `${tagPath(parentElement)} ${localName}` : localName;
}

export function openingTag(element: Element): string {
  return (element.cloneNode() as Element).outerHTML.replace(/<\/[\w-]+>$/, "").slice(0, 200);
}
