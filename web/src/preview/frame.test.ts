import { expect, test } from "vitest";
import { type Frame, type FrameEvent, nextFrame } from "./frame";

const fresh: Frame = { generation: 0, holds: "nothing", server: "starting" };

test.each<[string, FrameEvent[], number]>([
  ["a first start", ["loaded", "ready"], 0],
  ["sleep and wake", ["ready", "loaded", "asleep", "starting", "ready"], 0],
  ["a move that installs packages", ["ready", "loaded", "installing", "ready"], 0],
  ["a crash under a working page", ["ready", "loaded", "failed", "starting", "ready"], 0],
  ["an error page that loads before the failure is known", ["loaded", "failed", "starting", "ready"], 1],
  ["an error page that loads after it", ["failed", "loaded", "starting", "ready", "loaded"], 1],
  ["an app that reloads itself into an error page", ["ready", "loaded", "failed", "loaded", "ready"], 1],
  ["the reload button", ["ready", "loaded", "reload", "loaded"], 1],
])("reloads of the iframe after %s", (_, events, reloads) => {
  expect(events.reduce(nextFrame, fresh).generation).toBe(reloads);
});
