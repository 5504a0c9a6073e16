import { expect, test } from "vitest";
import { MAX_PROMPT_BYTES } from "../api/limits";
import { assetName } from "./assets";
import { promptProblem, splitNotes, withNotes } from "./prompt";

test("refuses a prompt of white space", () => {
  expect(promptProblem(" \n\t")).toContain("empty");
});

test("takes a prompt at the limit, which counts bytes", () => {
  const full = "é".repeat(MAX_PROMPT_BYTES / 2);
  expect(promptProblem(full)).toBeNull();
  expect(promptProblem(`${full}!`)).toContain("101 kB, and the limit is 100 kB");
});

test("notes on attachments follow the maker's words, and count images as they are sent", () => {
  const [image, common] = [new Blob(), { id: 0, name: 'a "b"', isAsset: false }];
  const attachments = [
    { ...common, image },
    { ...common, image, isAsset: true },
    { ...common, file: new Blob(["private"]) },
  ];
  expect(splitNotes(withNotes("Use these", attachments, () => "logo.png"))).toEqual({
    words: "Use these",
    notes: "I added public/logo.png to the app. It is served at /logo.png. Image 2 shows it.",
  });
  expect(withNotes("Like this", attachments.slice(0, 1), String)).toBe("Like this");
});

test.each([
  ["My Logo (final).PNG", 1, "my-logo-final.png"],
  ["../../.env", 1, "file.env"],
  ["cafe\u0301 #1?.svg", 2, "café-1-2.svg"],
  ["<>", 1, "file"],
])("the asset %j gets a plain name", (given, attempt, name) => {
  expect(assetName(given, attempt)).toBe(name);
});
