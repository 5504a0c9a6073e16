import type { Usage } from "../api/types";

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

export function tokens(amount: number): string {
  return `${compact(amount)} tokens`;
}

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.005 ? "under $0.01" : `$${amount.toFixed(2)}`;
}

export function totalTokens({ input_tokens, output_tokens }: Usage): number {
  return input_tokens + output_tokens;
}

/** Adds usage up. The total's cost is null only if every cost is unknown. */
export function sumUsage(all: Usage[]): Usage {
  const sum = (key: keyof Usage) => all.reduce((total, usage) => total + (usage[key] ?? 0), 0);
  return {
    requests: sum("requests"),
    input_tokens: sum("input_tokens"),
    cached_tokens: sum("cached_tokens"),
    output_tokens: sum("output_tokens"),
    cost: all.some(({ cost }) => typeof cost === "number") ? sum("cost") : null,
  };
}

/** An unknown price is left out, never shown as free. */
export function describeUsage(usage: Usage): string {
  const used = tokens(totalTokens(usage));
  return typeof usage.cost === "number" ? `${used} · ${dollars(usage.cost)}` : used;
}
