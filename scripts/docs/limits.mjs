// The values of the constants in limits.rs, written for people.
import fs from "node:fs";
import vm from "node:vm";

/** @param {string} file */
export function limits(file) {
  /** @type {Record<string, number>} */
  const known = {};
  /** @type {Record<string, string>} */
  const written = {};
  const constants = fs.readFileSync(file, "utf8").matchAll(/^(pub )?const (\w+): \w+ =([^;]+);/gm);
  for (const [, isPublic, name = "", rust = ""] of constants) {
    // Rust's arithmetic is also JavaScript's, but for casts and for shifts past 32 bits.
    const value = vm.runInNewContext(rust.replace(/ as \w+/g, "").replaceAll("<<", "* 2 **"), { ...known });
    known[name] = value;
    if (isPublic) written[name] = withUnit(name, value);
  }
  return written;
}

/** @type {Record<string, Record<string, number>>} The units for each ending of a name, largest first. */
const UNITS = {
  BYTES: { GiB: 2 ** 30, MiB: 2 ** 20, KiB: 2 ** 10, bytes: 1 },
  SECONDS: { minutes: 60, seconds: 1 },
  CHARS: { characters: 1 },
};

/**
 * Uses the largest unit that gives whole quarters, as in "3.75 MiB" and "100,000 bytes".
 * @param {string} name
 * @param {number} value
 */
function withUnit(name, value) {
  const units = Object.entries(UNITS[name.split("_").at(-1) ?? ""] ?? {});
  const [unit, size] = units.find(([, size]) => value >= size && (value * 4) % size === 0) ?? ["", 1];
  return `${(value / size).toLocaleString("en")} ${unit}`.trim();
}
