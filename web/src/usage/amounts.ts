import type { Usage } from "../api/types";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function tokens(amount: number): string {
  return `${compact.format(amount)} tokens`;
}

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.005 ? "under $0.01" : `$${amount.toFixed(2)}`;
}

export function totalTokens({ input_tokens, output_tokens }: Usage): number {
  return input_tokens + output_tokens;
}

/** An unknown price is left out, never shown as free. */
export function describeUsage(usage: Usage): string {
  const used = tokens(totalTokens(usage));
  return typeof usage.cost === "number" ? `${used} · ${dollars(usage.cost)}` : used;
}
