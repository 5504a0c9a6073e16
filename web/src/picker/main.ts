// Runs in a preview while the maker picks an element. The app gets no clicks and no keys meanwhile, but still scrolls.

import { describe, draw, elementAt, elementBeside } from "./elements";
import type { PickerMessage } from "./messages";
import { Outline } from "./outline";

export { setRecording } from "./recorder";

type Post = (message: PickerMessage) => void;

/** Preventing the default of these would stop a finger from scrolling. */
const HIDDEN = ["pointerdown", "touchstart", "touchend", "keyup"] as const;
const PREVENTED = ["mousedown", "mouseup", "click", "dblclick", "auxclick", "dragstart"] as const;

let session: AbortController | undefined;

export function setPicking(on: boolean, post: Post) {
  if (on && session) return;
  session?.abort();
  session = undefined;
  if (!on) return;
  session = new AbortController();
  listen(session.signal, post);
  post({ type: "takeback:picker-ready" });
}

function listen(signal: AbortSignal, post: Post) {
  const outline = new Outline();
  signal.addEventListener("abort", () => outline.remove());
  let picked: Element | undefined;

  function on<Name extends keyof WindowEventMap>(name: Name, handle?: (event: WindowEventMap[Name]) => void) {
    const listener = (event: WindowEventMap[Name]) => {
      event.stopImmediatePropagation();
      handle?.(event);
    };
    addEventListener(name, listener, { capture: true, signal });
  }

  async function pick(element: Element | null) {
    if (!element) return;
    picked = element;
    outline.show(element);
    const isLatest = () => picked === element && !signal.aborted;
    const described = await describe(element);
    if (isLatest()) post({ type: "takeback:picked", element: described });
    const picture = await draw(element);
    if (isLatest()) post({ type: "takeback:picture", picture });
  }

  for (const name of HIDDEN) on(name);
  for (const name of PREVENTED) on(name, (event) => event.preventDefault());
  on("pointermove", ({ target }) => {
    const element = elementAt(target);
    if (element && !picked) outline.show(element);
  });
  // A disabled button gets no click, but it does get this. A finger that scrolls does not cause it.
  on("pointerup", ({ target, button }) => button === 0 && pick(elementAt(target)));
  on("keydown", (event) => {
    if (event.key === "Tab" || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (event.key === "Escape") post({ type: "takeback:pick-cancelled" });
    if (event.key === "Enter" || event.key === " ") void pick(outline.target);
    const next = event.key.startsWith("Arrow") && elementBeside(outline.target, event.key);
    if (!next) return;
    next.scrollIntoView({ block: "nearest" });
    outline.show(next);
  });
}
