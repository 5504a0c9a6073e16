import type { Budget } from "../api/types";
import { dollars, tokens } from "./amounts";

interface Limit {
  key: keyof Budget;
  label: string;
  flag: string;
  unit: "dollars" | "tokens" | "model requests";
  format(amount: number): string;
}

export const limits: Limit[] = [
  { key: "turn_cost", label: "Cost of a turn", flag: "--turn-budget", unit: "dollars", format: dollars },
  { key: "day_cost", label: "Cost of a day", flag: "--day-budget", unit: "dollars", format: dollars },
  { key: "turn_tokens", label: "Tokens in a turn", flag: "--turn-tokens", unit: "tokens", format: tokens },
  { key: "day_tokens", label: "Tokens in a day", flag: "--day-tokens", unit: "tokens", format: tokens },
  { key: "turn_steps", label: "Steps in a turn", flag: "--step-limit", unit: "model requests", format: String },
];
