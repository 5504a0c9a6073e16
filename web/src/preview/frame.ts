import type { PreviewStatus } from "../api/types";

export interface Frame {
  /** The iframe's key: it loads afresh when this goes up, and at no other time. */
  generation: number;
  /**
   * What the iframe holds. It is cross-origin, so this is inferred: a page counts as the app once the server has been
   * ready with it loaded, and as the proxy's error page if the server failed before that.
   */
  holds: "nothing" | "a page" | "the app" | "an error";
  server: PreviewStatus["status"];
}

export type FrameEvent = "loaded" | "reload" | Frame["server"];

/**
 * Hot reload keeps a running app current. The proxy's error page has none, so the iframe is reloaded only to replace
 * it.
 */
export function nextFrame(frame: Frame, event: FrameEvent): Frame {
  if (event === "reload") return { ...frame, generation: frame.generation + 1, holds: "nothing" };
  const next: Frame = event === "loaded" ? { ...frame, holds: "a page" } : { ...frame, server: event };
  if (next.server === "failed" && next.holds !== "the app") return { ...next, holds: "an error" };
  if (next.server === "ready" && next.holds === "a page") return { ...next, holds: "the app" };
  if (next.server === "ready" && next.holds === "an error") return nextFrame(next, "reload");
  return next;
}
