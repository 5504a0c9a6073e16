// Reads what the program says about itself.
import { execFileSync } from "node:child_process";

/**
 * A subcommand, argument or flag.
 * @typedef {object} Entry
 * @property {string} section its heading, such as "Options"
 * @property {string} name such as "undo", "[APP]" or "--listen"
 * @property {string} text
 * @property {string} [value] what a flag takes, such as "ADDRESS"
 * @property {string} [short] such as "-n"
 * @property {string} [variable]
 * @property {string} [fallback] its default
 */

/**
 * The environment is empty, because help shows the caller's own variables and config file.
 * @param {string} program
 * @param {string[]} args
 */
export function run(program, ...args) {
  return execFileSync(program, args, { encoding: "utf8", env: { HOME: "/nonexistent" }, maxBuffer: Infinity });
}

/**
 * @param {string} program
 * @param {string[]} command
 */
export function readHelp(program, ...command) {
  const [about = "", usage = "", ...sections] = run(program, ...command, "-h")
    .trim()
    .split("\n\n");
  const entries = sections.flatMap((block) => {
    // When a section's flags are long, clap puts each description on a line of its own.
    const [heading = "", ...lines] = block.replace(/\n {10}/g, "  ").split("\n");
    return lines.map((line) => parseEntry(heading.replace(/:$/, ""), line));
  });
  return {
    about,
    usage: usage.replace("Usage: ", ""),
    entries: entries.filter(({ name }) => name !== "help" && name !== "--help"),
  };
}

/**
 * @param {string} section
 * @param {string} line such as "  -n, --limit <COUNT>  How many to show [default: 20]"
 * @returns {Entry}
 */
function parseEntry(section, line) {
  const match = /^ +(?:(-\w), )?(\S+)(?: <(.+?)>\S*| \[<.+?>\])? {2,}(.+)$/.exec(line);
  if (!match) throw new Error(`This line of the help is not understood: ${line}`);
  const [, short, name = "", value, rest = ""] = match;
  const note = (/** @type {string} */ label) => new RegExp(`\\[${label}: (.+?)=?\\]`).exec(rest)?.[1];
  const choices = note("possible values");
  const text = [
    rest.replace(/ ?\[(env|default|possible values): .+?\]/g, ""),
    choices && `One of ${choices.replace(/[^, ]+/g, "`$&`")}`,
  ];
  return {
    section,
    name,
    short,
    value,
    text: text.filter(Boolean).join(". "),
    variable: note("env"),
    fallback: note("default"),
  };
}
