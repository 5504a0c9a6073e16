import { MAX_PROMPT_BYTES } from "../api/limits";

/** Why a prompt can't be sent, or null if it can. */
export function promptProblem(prompt: string): string | null {
  if (!prompt.trim()) return "The prompt is empty. Describe what you want first.";
  const bytes = new TextEncoder().encode(prompt).length;
  if (bytes <= MAX_PROMPT_BYTES) return null;
  const [size, limit] = [Math.ceil(bytes / 1000), MAX_PROMPT_BYTES / 1000];
  return `The prompt is too long: ${size} kB, and the limit is ${limit} kB. Shorten it, or send it in parts.`;
}
