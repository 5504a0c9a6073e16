import type { Account, Quota } from "../api/types";
import { formatBytes } from "../lib/format";
import { compact, dollars, totalTokens } from "../usage/amounts";

interface Limit {
  key: keyof Quota;
  label: string;
  /** The label of its meter, if that differs from `label`. */
  usedLabel?: string;
  /** The unit of its form field. One of these is `scale` of the API's units, as 1 GiB is 2 ** 30 bytes. */
  unit?: string;
  scale?: number;
  step: number | "any";
  /** How much of it is used, or null if that is not known. */
  used(use: Account["used"]): number | null;
  format(amount: number): string;
}

export const quotaLimits: Limit[] = [
  { key: "apps", label: "Apps", step: 1, used: ({ apps }) => apps, format: String },
  { key: "sandboxes", label: "Apps awake", step: 1, used: ({ sandboxes }) => sandboxes, format: String },
  {
    key: "disk_bytes",
    label: "Disk",
    unit: "GiB",
    scale: 2 ** 30,
    step: "any",
    used: ({ disk_bytes }) => disk_bytes,
    format: formatBytes,
  },
  {
    key: "day_cost",
    label: "Cost a day",
    usedLabel: "Cost today",
    unit: "$",
    step: 0.01,
    used: ({ today }) => (today.requests > 0 ? (today.cost ?? null) : 0),
    format: dollars,
  },
  {
    key: "day_tokens",
    label: "Tokens a day",
    usedLabel: "Tokens today",
    step: 1,
    used: ({ today }) => totalTokens(today),
    format: compact,
  },
];

export type QuotaFieldValues = Partial<Record<keyof Quota, string>>;

export function quotaToFields(quota: Quota): QuotaFieldValues {
  const texts = quotaLimits.map(({ key, scale = 1 }) => [key, quota[key] == null ? "" : String(quota[key] / scale)]);
  return Object.fromEntries(texts);
}

/** An empty field is no limit, and zero is a limit. */
export function quotaFromFields(typed: QuotaFieldValues): Quota {
  const amounts = quotaLimits.map(({ key, scale }) => {
    const amount = typed[key] ? Number(typed[key]) : null;
    return [key, amount && scale ? Math.round(amount * scale) : amount];
  });
  return Object.fromEntries(amounts);
}
