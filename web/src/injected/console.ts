import { LOG_LEVELS, type LogLevel, MAX_LOG_CHARS } from "./messages";

const LINES_A_SECOND = 100;
const ITEMS_SHOWN = 20;
const DEPTH_SHOWN = 3;

/** Reports what the app logs. The browser's own console still gets all of it. */
export function watchConsole(onLine: (level: LogLevel, text: string) => void) {
  let lines = 0;
  for (const level of LOG_LEVELS) {
    const original = console[level];
    console[level] = (...values) => {
      original.apply(console, values);
      if (lines++ === 0) setTimeout(() => (lines = 0), 1_000);
      if (lines === LINES_A_SECOND + 1) onLine("warn", "The app logs too fast, so some lines are left out here.");
      if (lines > LINES_A_SECOND) return;
      try {
        onLine(level, formatLine(values).replaceAll(`${location.origin}/`, "").slice(0, MAX_LOG_CHARS));
      } catch {
        onLine(level, "(a value that can't be shown)");
      }
    };
  }
}

/** Formats arguments as a browser's console does, including `%s` and the other placeholders. */
export function formatLine([first, ...rest]: unknown[]): string {
  const fill = (mark: string) => {
    if (rest.length === 0) return mark;
    const value = rest.shift();
    return mark === "%c" ? "" : show(value);
  };
  const opening = typeof first === "string" ? first.replace(/%[sdifoOc]/g, fill) : show(first);
  return [opening, ...rest.map((value) => show(value))].join(" ");
}

function show(value: unknown, depth = 0): string {
  if (typeof value === "string") return depth ? JSON.stringify(value.slice(0, MAX_LOG_CHARS)) : value;
  if (typeof value === "function") return `ƒ ${value.name}`;
  if (value instanceof Error) return value.stack?.includes(value.message) && !depth ? value.stack : String(value);
  if (typeof value !== "object" || value === null || value instanceof Date) return String(value);
  if ("nodeName" in value) return `<${String(value.nodeName).toLowerCase()}>`;
  if (depth === DEPTH_SHOWN) return "…";

  const list = <T>(items: T[], showItem: (item: T) => string) =>
    [...items.slice(0, ITEMS_SHOWN).map(showItem), ...(items.length > ITEMS_SHOWN ? ["…"] : [])].join(", ");
  const items = value instanceof Map || value instanceof Set ? [...value] : value;
  if (Array.isArray(items)) return `[${list(items, (item) => show(item, depth + 1))}]`;
  return `{${list(Object.entries(items), ([key, item]) => `${key}: ${show(item, depth + 1)}`)}}`;
}
