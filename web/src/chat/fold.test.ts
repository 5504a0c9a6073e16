import { expect, test } from "vitest";
import { aTurn, minute } from "../api/fixtures";
import type { components } from "../api/schema.gen";
import type { AppEvent, Permission, Progress } from "../api/types";
import { emptyChat, foldEvents } from "./fold";

type Kind = components["schemas"]["EventKind"];

const log = (...kinds: Kind[]): AppEvent[] => kinds.map((kind, index) => ({ ...kind, id: index + 1, at: minute(0) }));
const begin = (id = "t1"): Kind => ({ type: "turn", turn: aTurn({ id }) });
const text = (text: string, turn_id = "t1"): Kind => ({ type: "text", turn_id, text });
const step = (id: string, status: Progress, turn_id = "t1"): Kind => ({
  type: "step",
  turn_id,
  step: { id, status, kind: "edit", title: id, output: "", edits: [] },
});

const story = log(
  begin(),
  { type: "thought", turn_id: "t1", text: "Hmm." },
  { type: "plan", turn_id: "t1", entries: [{ text: "Build", status: "running" }] },
  text("On"),
  text(" "),
  text("it."),
  step("a", "running"),
  text("\n\n"),
  step("b", "done"),
  text("Done."),
  step("a", "failed"),
  { type: "plan", turn_id: "t1", entries: [{ text: "Build", status: "done" }] },
  { type: "turn", turn: aTurn({ status: "accepted", sha: "v1" }) },
  { type: "changed" },
  { type: "notice", message: "big.bin was left out" },
  begin("t2"),
  step("a", "done", "t2"),
);

test("joins text, groups steps, and replaces a step, a plan and a turn in place", () => {
  expect(foldEvents(emptyChat, story).items).toMatchObject([
    {
      turn: { id: "t1", status: "accepted" },
      plan: [{ status: "done" }],
      blocks: [
        { type: "thought", text: "Hmm." },
        { type: "text", text: "On it." },
        { type: "steps", steps: [{ id: "a", status: "failed" }, { id: "b" }] },
        { type: "text", text: "Done." },
      ],
    },
    { type: "notice", message: "big.bin was left out" },
    { turn: { id: "t2" }, blocks: [{ steps: [{ id: "a", status: "done" }] }] },
  ]);
});

test("gives the same chat wherever the log is cut, and whatever is delivered twice", () => {
  const whole = foldEvents(emptyChat, story);
  for (let cut = 0; cut <= story.length; cut++) {
    const first = foldEvents(emptyChat, story.slice(0, cut));
    expect(foldEvents(first, story.slice(cut))).toEqual(whole);
    expect(foldEvents(first, story)).toEqual(whole);
  }
});

test("changes nothing in the earlier chat, and shares its untouched turns", () => {
  const before = foldEvents(emptyChat, story.slice(0, -1));
  const copy = structuredClone(before);
  const after = foldEvents(before, story.slice(-1));
  expect(before).toEqual(copy);
  expect(after.items[0]).toBe(before.items[0]);
});

test("passes over the words of a turn that it never saw begin", () => {
  expect(foldEvents(emptyChat, log(text("Stray")))).toEqual({ lastId: 1, items: [] });
});

test("checks, repairs and questions keep their order, and an answer replaces its question", () => {
  const turn_id = "t1";
  const permission = (id: number, status: Permission["status"]): Kind => ({
    type: "permission",
    turn_id,
    permission: { id, status, title: "Run it", options: [] },
  });
  const events = log(
    begin(),
    permission(1, "automatic"),
    permission(2, "waiting"),
    { type: "checks", turn_id, round: 0, checks: null },
    { type: "checks", turn_id, round: 0, checks: [{ name: "build", status: "fail", detail: "" }] },
    { type: "repair", turn_id, round: 1 },
    permission(2, "timed_out"),
    { type: "checks", turn_id, round: 1, checks: null },
  );
  expect(foldEvents(emptyChat, events).items).toMatchObject([
    {
      checking: true,
      blocks: [{ key: 3, permission: { status: "timed_out" } }, { type: "checks" }, { type: "repair" }],
    },
  ]);
});
