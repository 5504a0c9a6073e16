// Telling whether a press did anything.

import { nameOf, PRESSED } from "../../picker/names";
import { FIELDS, formSentBy } from "./forms";
import { heldCount } from "./outside";
import { openingTag, pageOf, type Symptom, visible } from "./page";

/** What a handler can do that changes nothing in the document. */
const UNSEEN_EFFECTS = {
  "": "fetch print open alert confirm prompt setTimeout setInterval requestAnimationFrame scrollTo scrollBy postMessage",
  "XMLHttpRequest.prototype": "send",
  "WebSocket.prototype": "send",
  "Worker.prototype": "postMessage",
  "History.prototype": "pushState replaceState back forward go",
  "Clipboard.prototype": "write writeText read readText",
  "Navigator.prototype": "share vibrate",
  "Document.prototype": "execCommand exitFullscreen",
  "Element.prototype": "scrollIntoView scrollTo scrollBy requestFullscreen animate",
  "HTMLElement.prototype": "focus click",
  "HTMLInputElement.prototype": "showPicker select",
  "HTMLMediaElement.prototype": "play pause",
  "AudioScheduledSourceNode.prototype": "start stop",
  "SpeechSynthesis.prototype": "speak cancel",
  "Geolocation.prototype": "getCurrentPosition watchPosition",
  "MediaDevices.prototype": "getUserMedia getDisplayMedia",
  Notification: "requestPermission",
  URL: "createObjectURL",
};
const STORES = { "Storage.prototype": "setItem removeItem clear", "IDBObjectStore.prototype": "add put delete clear" };
const EVENTS = ["input", "change", "invalid", "toggle", "reset", "scroll", "beforeunload", "hashchange"];
/** These rightly do nothing when there is nothing to reset, no page before, and so on. */
const MAY_REST =
  /\b(reset|restart|clear|all|prev\w*|next|back|today|cancel|close|undo|redo|refresh|reload|stop|pause|default\w*|home|first|last|less|fewer|decrease|up|down|sort|shuffle|random\w*|surprise|save|apply|search|calculate|new game)\b|^\W+$/i;

export interface Reaction {
  symptoms: Symptom[];
  hasStored: boolean;
  /** A write to another site was held back, so what follows says nothing about the app. */
  wasHeld: boolean;
}

export function watchReactions() {
  let [effects, writes, held] = [0, 0, 0];
  let suspect: Symptom | undefined;
  countCalls(UNSEEN_EFFECTS, () => effects++);
  countCalls(STORES, () => writes++);
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  new MutationObserver(() => effects++).observe(document, everything);
  for (const event of EVENTS) addEventListener(event, () => effects++, true);

  // By now the control has been scrolled to, and hovered over.
  const onPress = ({ target }: Event) => {
    const control = target instanceof Element ? target.closest(PRESSED) : null;
    suspect = control && mustReact(control) ? doesNothing(control) : undefined;
    effects = 0;
    scrolledTo = scrollY;
  };
  let scrolledTo = 0;
  addEventListener("pointerdown", onPress, true);
  // The event for that scrolling may come late.
  addEventListener("scroll", ({ target }) => target === document && scrollY === scrolledTo && effects--, true);

  // A form that nothing handles would only load the page again, and take these counts with it.
  addEventListener("submit", (event) => {
    const form = event.target as HTMLFormElement;
    if (suspect && !form.matches("[action], [method], :has([name])")) event.preventDefault();
  });

  return {
    /** What has happened since the last call. */
    reaction(): Reaction {
      const symptoms = suspect && effects === 0 && writes === 0 ? [suspect] : [];
      const reaction = { symptoms, hasStored: writes > 0, wasHeld: heldCount() > held };
      [suspect, writes, held] = [undefined, 0, heldCount()];
      return reaction;
    },
  };
}

type Methods = Record<string, unknown>;

function countCalls(methods: Record<string, string>, count: () => void) {
  for (const [path, names] of Object.entries(methods)) {
    const parts = path.split(".").filter(Boolean);
    const owner = parts.reduce<Methods | undefined>((outer, part) => outer?.[part] as Methods, window as never);
    for (const name of names.split(" ")) {
      const method = owner?.[name];
      if (!owner || typeof method !== "function") continue;
      owner[name] = new Proxy(method, {
        apply(original, self, given) {
          count();
          return Reflect.apply(original, self, given);
        },
      });
    }
  }
}

/** Whether a person would surely expect something of this control, in the state that the page is in. */
function mustReact(control: Element): boolean {
  if (control instanceof HTMLAnchorElement) {
    const href = control.getAttribute("href") ?? "";
    const leadsNowhere = /^(#(?!\/).*)?$/.test(href) && !document.getElementById(href.slice(1));
    return (
      leadsNowhere &&
      !control.matches("[aria-current], [href='#top'], header a:first-child") &&
      !/\b(top|home)\b/i.test(nameOf(control))
    );
  }
  if (!control.matches("button, [role=button], [role=tab], [role=menuitem]")) return false;
  if (control.matches("[aria-pressed=true], [aria-selected=true], [aria-checked=true], [aria-current]")) return false;
  if (lacksHandler(control)) return true;
  if (control.closest("dialog, [role=dialog]") && /^(cancel|close)\b/i.test(nameOf(control))) return true;
  const isAChoice =
    !control.matches("[aria-pressed], [aria-selected]") &&
    control.parentElement &&
    visible(control.parentElement, ":scope > button").length > 2;
  const lacksInput = visible<HTMLInputElement>(control.closest("form, dialog, section, main") ?? document, FIELDS).some(
    ({ value, type }) => value === "" && type !== "search",
  );
  const isDrawn = visible(document, "canvas, iframe").length > 0;
  return !(MAY_REST.test(nameOf(control)) || isAChoice || lacksInput || isDrawn || looksChosen(control));
}

/** Of two buttons side by side, either may be a tab that is open already. */
function looksChosen(control: Element): boolean {
  const hasTwin = [control.previousElementSibling, control.nextElementSibling].some((it) => it?.matches("button"));
  return (
    hasTwin &&
    !control.matches("[aria-pressed], [aria-selected]") &&
    !/\b(add|send|submit|create|delete|remove|edit|open|show|export|download|print|share|copy|start|book|buy|order)\b/i.test(
      nameOf(control),
    )
  );
}

/** Only React says which handlers an element has. One that only logs counts as none. */
function lacksHandler(control: Element): boolean {
  const propsOf = (element: Element) =>
    Object.entries(element).find(([key]) => key.startsWith("__reactProps$"))?.[1] as Methods | undefined;
  const isEmpty =
    /^[^{]*\{\s*(\w+\.preventDefault\(\);?\s*)?(console\.\w+\(.*\);?\s*)?\}$|=>\s*(console\.\w+\(.*\)|void 0|undefined|null)$/;
  if (!propsOf(control)) return false;
  for (let element: Element | null = control; element; element = element.parentElement) {
    const kinds =
      element === formSentBy(control) ? /^(on(Click|Submit)|action)/ : /^(on(Click|Pointer|Mouse|Touch)|formAction)/;
    const handlers = Object.entries(propsOf(element) ?? {}).filter(([name, value]) => kinds.test(name) && value);
    if (handlers.some(([, handler]) => !isEmpty.test(String(handler)))) return false;
  }
  return true;
}

function doesNothing(control: Element): Symptom {
  const [name, page] = [nameOf(control), pageOf(location)];
  return {
    key: `does nothing: ${name.replace(/\d+/g, "")}`,
    summary: `On ${page}, “${name}” does nothing when it is pressed.`,
    detail: `${openingTag(control)} changed nothing on the page, and sent and stored nothing. Make it work, or disable it while it can't.`,
  };
}
