// In development, React keeps the call stack of each element that it makes, and Vite serves source maps.
// Together they lead from a DOM node to the JSX that made it, with nothing added to the app's code.

import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { MAX_PLACES, MAX_SOURCE_CHARS, type Place } from "./messages";

interface Fiber {
  return?: Fiber | null;
  alternate?: Fiber | null;
  memoizedProps?: unknown;
  _debugOwner?: Fiber | null;
  _debugStack?: Error | null;
}

interface ReactElement {
  props?: unknown;
  _debugStack?: Error;
}

export async function placesOf(element: Element): Promise<Place[]> {
  const places: Place[] = [];
  for (let fiber = fiberOf(element); fiber && places.length < MAX_PLACES; fiber = fiber._debugOwner) {
    const current = currentElement(currentFiber(fiber));
    const place = await mapCallSite((current ?? fiber)._debugStack?.stack ?? "").catch(() => null);
    if (place) places.push({ ...place, isCurrent: Boolean(current) });
  }
  return places;
}

function fiberOf(element: Element): Fiber | null | undefined {
  return Object.entries(element).find(([key]) => key.startsWith("__reactFiber$"))?.[1];
}

/** React keeps two copies of each fiber and swaps them at every render. This is the one that is on the screen. */
function currentFiber(fiber: Fiber): Fiber {
  type Linked = Fiber & { child?: Linked | null; sibling?: Linked | null; stateNode?: { current?: Fiber } };
  if (!fiber.return) return (fiber as Linked).stateNode?.current ?? fiber;
  for (let child = (currentFiber(fiber.return) as Linked).child; child; child = child.sibling) {
    if (child === fiber || child === fiber.alternate) return child;
  }
  return fiber;
}

/**
 * A fiber keeps the stack of the element that first made it. The element of the latest render is among its parent's
 * children, unless a component returned it.
 */
function currentElement(fiber: Fiber): ReactElement | undefined {
  const props = fiber.return && currentFiber(fiber.return).memoizedProps;
  // A fragment's props are its children.
  const siblings = [props, (props as { children?: unknown } | null)?.children].flat(4) as (ReactElement | null)[];
  return siblings.find((sibling) => sibling?._debugStack && sibling.props === fiber.memoizedProps) ?? undefined;
}

async function mapCallSite(stack: string): Promise<Omit<Place, "isCurrent"> | null> {
  // The first frame is React's own.
  const [, [, address, line, column] = []] = stack.matchAll(/(https?:\/\/\S+):(\d+):(\d+)/g);
  if (!address) return null;
  const { origin, pathname } = new URL(address);
  if (origin !== location.origin || /^\/(@|node_modules\/)/.test(pathname)) return null;

  // The file comes from the browser's cache, so that it is the code that ran even if it has changed since.
  const code = await (await fetch(address, { cache: "force-cache" })).text();
  const encoded = code.split("//# sourceMappingURL=data:application/json;base64,").at(-1) ?? "";
  const map = new TraceMap(new TextDecoder().decode(Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))));
  const original = originalPositionFor(map, { line: Number(line), column: Number(column) - 1 });
  const source = map.sourcesContent?.[0];
  if (original.line === null || !source || source.length > MAX_SOURCE_CHARS) return null;
  const linesBefore = source.split(/(?<=\n)/, original.line - 1).join("");
  return { file: decodeURIComponent(pathname.slice(1)), source, offset: linesBefore.length + original.column };
}
