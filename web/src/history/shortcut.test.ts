import { expect, test } from "vitest";
import { shortcutMove } from "./shortcut";

test.each([
  ["Ctrl+Z", { key: "z", code: "KeyZ", ctrlKey: true }, "undo"],
  ["Shift+⌘Z", { key: "Z", code: "KeyZ", metaKey: true, shiftKey: true }, "redo"],
  ["Ctrl+Y on a German keyboard", { key: "y", code: "KeyZ", ctrlKey: true }, "redo"],
  ["Ctrl+Z on a Russian keyboard", { key: "я", code: "KeyZ", ctrlKey: true }, "undo"],
  ["Ctrl+; on a Dvorak keyboard", { key: ";", code: "KeyZ", ctrlKey: true }, null],
  ["AltGr+Z", { key: "ż", code: "KeyZ", ctrlKey: true, altKey: true }, null],
  ["Z alone", { key: "z", code: "KeyZ" }, null],
])("%s", (_, keys, move) => {
  expect(shortcutMove({ ctrlKey: false, metaKey: false, shiftKey: false, altKey: false, ...keys })).toBe(move);
});
