import { expect, test, vi } from "vitest";
import type { Moved } from "../api/types";
import { reportMove } from "./report";

const plain: Moved = {
  head: "v1",
  saved: null,
  data: [{ store: "env", restored: false, reason: "", other: null }],
  effects: [],
  left_out: [],
};

test("says nothing about a plain move", () => {
  expect(reportMove(plain, vi.fn())).toEqual([]);
});

test("offers one action that goes to the rescued changes", () => {
  const goTo = vi.fn();
  reportMove({ ...plain, saved: "v9" }, goTo)[0]?.action?.run();
  expect(goTo).toHaveBeenCalledExactlyOnceWith("v9");
});

test("names the files left out", () => {
  const moved: Moved = {
    ...plain,
    left_out: [{ path: "a.mp4", reason: "too large" }],
  };
  expect(reportMove(moved, vi.fn()).map(({ details }) => details)).toEqual([["a.mp4: too large"]]);
});
