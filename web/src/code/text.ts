// The editor works on plain text with "\n". What else a file's bytes say is kept here, and put back on saving.

import { diffArrays } from "diff";

type Encoding = "UTF-8" | "UTF-16LE" | "UTF-16BE" | "Windows-1252";

export interface TextFile {
  text: string;
  encoding: Encoding;
  bom: boolean;
  /** How each line but the last one ends. */
  ends: string[];
}

export const NEW_TEXT: TextFile = { text: "", encoding: "UTF-8", bom: false, ends: [] };

/** A byte that is not valid UTF-8 is represented by a lone low surrogate, which no real text contains. */
export const STRAY_BYTE = /[\udc80-\udcff]/u;
const STRAY_BASE = 0xdc00;

/** A well-formed character of two to four bytes, in text that has one code for each byte. */
const UTF8_CHARACTER =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}/;

const LINE_END = /\r\n|\r|\n/g;
const BOM = "\ufeff";
const DIFF_TIMEOUT_MS = 1_000;

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const windows1252 = new TextDecoder("windows-1252");

export class UnencodableError extends Error {}

/** Decodes a file's bytes, or returns null if they are not text. */
export function decode(bytes: Uint8Array): TextFile | null {
  const decoded = decodeCharacters(bytes);
  if (!decoded || decoded[1].includes("\0")) return null;
  const [encoding, whole] = decoded;
  const bom = whole.startsWith(BOM);
  const text = whole.slice(Number(bom)).replace(LINE_END, "\n");
  return { text, encoding, bom, ends: whole.match(LINE_END) ?? [] };
}

/** Encodes `text` with the encoding, BOM and line ends of `like`. Unchanged lines keep their own line ends. */
export function encode(text: string, like: TextFile): Uint8Array<ArrayBuffer> {
  const whole = (like.bom ? BOM : "") + withLineEnds(text, like);
  if (like.encoding === "UTF-8") return encodeUtf8(whole);
  if (like.encoding === "Windows-1252") return encodeWindows1252(whole);
  const units = new DataView(new ArrayBuffer(whole.length * 2));
  for (let at = 0; at < whole.length; at++) units.setUint16(at * 2, whole.charCodeAt(at), like.encoding === "UTF-16LE");
  return new Uint8Array(units.buffer);
}

/** Labels for the ways in which a file differs from plain UTF-8 with LF, such as "CRLF". */
export function formatBadges({ encoding, bom, ends }: TextFile): string[] {
  const kinds = new Set(ends);
  const lineEnds = kinds.size > 1 ? "Mixed line ends" : kinds.has("\r\n") ? "CRLF" : kinds.has("\r") ? "CR" : "";
  return [encoding !== "UTF-8" ? encoding : bom ? "BOM" : "", lineEnds].filter(Boolean);
}

function decodeCharacters(bytes: Uint8Array): [Encoding, string] | null {
  const wide = ({ "255,254": "UTF-16LE", "254,255": "UTF-16BE" } as const)[bytes.subarray(0, 2).join()];
  try {
    return [wide ?? "UTF-8", (wide ? new TextDecoder(wide, { fatal: true, ignoreBOM: true }) : utf8).decode(bytes)];
  } catch {
    if (bytes.includes(0)) return null;
  }
  const codes = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  if (!UTF8_CHARACTER.test(codes)) return ["Windows-1252", windows1252.decode(bytes)];
  const text = codes.replace(new RegExp(`${UTF8_CHARACTER.source}|[\\x80-\\xff]`, "g"), (found, at: number) =>
    found.length > 1
      ? utf8.decode(bytes.subarray(at, at + found.length))
      : String.fromCharCode(STRAY_BASE + found.charCodeAt(0)),
  );
  return ["UTF-8", text];
}

function encodeUtf8(text: string): Uint8Array<ArrayBuffer> {
  const [bytes, encoder] = [new Uint8Array(text.length * 3), new TextEncoder()];
  let length = 0;
  text.split(new RegExp(`(${STRAY_BYTE.source})`, "u")).forEach((part, index) => {
    if (index % 2) bytes[length++] = part.charCodeAt(0) - STRAY_BASE;
    else length += encoder.encodeInto(part, bytes.subarray(length)).written;
  });
  return bytes.slice(0, length);
}

function encodeWindows1252(text: string): Uint8Array<ArrayBuffer> {
  const letters = windows1252.decode(Uint8Array.from({ length: 256 }, (_, byte) => byte));
  return Uint8Array.from([...text], (letter) => {
    const byte = letters.indexOf(letter);
    if (byte < 0) throw new UnencodableError(`This file is in Windows-1252, which has no “${letter}”.`);
    return byte;
  });
}

function withLineEnds(text: string, { text: oldText, ends: oldEnds }: TextFile): string {
  const count = (end: string) => oldEnds.filter((other) => other === end).length;
  const [usual = "\n"] = ["\n", "\r\n", "\r"].sort((a, b) => count(b) - count(a));
  if (count(usual) === oldEnds.length) return text.replaceAll("\n", usual);

  const [oldLines, lines] = [oldText.split("\n"), text.split("\n")];
  // Only a file that is nearly all new takes too long to compare.
  const parts = diffArrays(oldLines, lines, { timeout: DIFF_TIMEOUT_MS }) ?? [];
  const ends: (string | undefined)[] = [];
  let replaced: string[] = [];
  let at = 0;
  for (const { added, removed, count: length } of parts) {
    // A changed line ends as the one that it replaces did.
    const source = added ? replaced : oldEnds.slice(at, at + length);
    if (!removed) for (let line = 0; line < length; line++) ends.push(source[line]);
    if (!added) at += length;
    replaced = removed ? source : [];
  }
  return lines.map((line, index) => (index < lines.length - 1 ? line + (ends[index] ?? usual) : line)).join("");
}
