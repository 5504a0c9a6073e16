import { expect, test } from "vitest";
import { decode, encode, NEW_TEXT, UnencodableError } from "./text";

const bytes = (codes: string) => Uint8Array.from(codes, (code) => code.charCodeAt(0));

function edited(file: string, edit: (text: string) => string): string {
  const decoded = decode(bytes(file));
  if (!decoded) throw new Error("It was taken for a binary file");
  return String.fromCharCode(...encode(edit(decoded.text), decoded));
}

test.each([
  ["CRLF", "a\r\nb\r\n", "a\r\n\xc3\xa9\r\nnew\r\n"],
  ["no last line end", "a\rb", "a\r\xc3\xa9\rnew"],
  ["mixed line ends", "a\nb\r\nc\rd\n", "a\n\xc3\xa9\r\nnew\nc\rd\n"],
  ["a BOM", "\xef\xbb\xbfb", "\xef\xbb\xbf\xc3\xa9\nnew"],
  ["Windows-1252", "\x80 \xfc b", "\x80 \xfc \xe9\nnew"],
  ["UTF-8 with a stray byte", "\xf0\x9f\x92\xa9\xff b", "\xf0\x9f\x92\xa9\xff \xc3\xa9\nnew"],
  ["UTF-16LE", "\xff\xfeb\0", "\xff\xfe\xe9\0\n\0n\0e\0w\0"],
  ["UTF-16BE", "\xfe\xff\0b", "\xfe\xff\0\xe9\0\n\0n\0e\0w"],
])("an edit to a file with %s changes no other byte", (_, before, after) => {
  expect(edited(before, (text) => text.replace("b", "é\nnew"))).toBe(after);
});

test("any text comes back as the bytes that it was read from", () => {
  const pieces = ["a", "\n", "\r", "\r\n", "\xef\xbb\xbf", "\xc3", "\xa9", "\xed\xb2\x80", "\xf0\x9f\x92\x80", "\xff"];
  for (let number = 0; number < 10_000; number++) {
    const file = Array.from(String(number), (digit) => pieces[Number(digit)]).join("");
    expect(edited(file, (text) => text)).toBe(file);
  }
});

test("what is not text, or does not fit the encoding, is refused", () => {
  expect(decode(bytes("\x89PNG\0"))).toBeNull();
  expect(() => encode("页", { ...NEW_TEXT, encoding: "Windows-1252" })).toThrow(UnencodableError);
});
