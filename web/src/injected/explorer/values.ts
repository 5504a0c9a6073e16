// What a person might type into a field.

export interface Field {
  type: string;
  /** Its label, name, autocomplete and input mode. */
  hints: string;
  placeholder: string;
  min: string;
  max: string;
  minLength: number;
  maxLength: number;
}

/** It finds most rows. */
export const SEARCH = "a";
const NUMERIC =
  /\b(numeric|decimal|amount|price|cost|qty|quantity|number|count|age|weight|height|total|minutes|hours|rate)\b/;

/** `serial` makes the value differ from earlier ones, since an app may allow each only once. */
export function valueFor(field: Field, serial: number, now = new Date()): string {
  const { type, min, max, minLength, maxLength } = field;
  const hints = field.hints.toLowerCase();
  const example = field.placeholder.replace(/^e\.?g\.?,?\s*/i, "");
  const tomorrow = new Date(now.getTime() + 86_400_000).toISOString().slice(0, 10);
  const fixed: Record<string, string> = {
    date: tomorrow,
    "datetime-local": `${tomorrow}T10:30`,
    month: tomorrow.slice(0, 7),
    week: `${now.getFullYear()}-W20`,
    time: "10:30",
    color: "#336699",
  };
  const moment = fixed[type];
  if (moment) return min && moment < min ? min : max && moment > max ? max : moment;
  if (type === "number" || type === "range") {
    return String(Math.min(Math.max(2, min ? Number(min) : 0), max ? Number(max) : Number.POSITIVE_INFINITY));
  }
  const byHint: [boolean, string][] = [
    [type === "password", "Test-pass-2468!"],
    [type === "email" || /e-?mail/.test(hints), `test${serial}@example.com`],
    [type === "url" || /\b(url|website|link)\b/.test(hints), `https://example.com/${serial}`],
    [type === "tel" || /phone|mobile/.test(hints), "2025550123"],
    [type === "search" || /search|filter|find/.test(hints), SEARCH],
    [/card number|cc-number/.test(hints), "4242424242424242"],
    [/^\d[\d ,./:-]*$/.test(example), example],
    [/zip|post(al)?.?code/.test(hints), "12345"],
    [/\bdate\b/.test(hints), tomorrow],
    [NUMERIC.test(hints), "2"],
    [/user.?name|handle|slug/.test(hints), `test${serial}`],
  ];
  const text = (byHint.find(([fits]) => fits)?.[1] ?? `Test ${serial}`).padEnd(minLength, " test");
  return maxLength > 0 ? text.slice(0, maxLength) : text;
}
