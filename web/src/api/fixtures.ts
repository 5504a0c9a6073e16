import type { Turn } from "./types";

// Sample API objects for tests.

export function minute(number: number): string {
  return new Date(number * 60_000).toISOString();
}

export function aTurn(fields: Partial<Turn> = {}): Turn {
  return {
    id: "t1",
    prompt: "A habit tracker",
    status: "running",
    base: "v0",
    mode: "build",
    agent: "takeback",
    checks: [],
    repairs: 0,
    usage: { requests: 0, input_tokens: 0, cached_tokens: 0, output_tokens: 0 },
    forgotten: false,
    recording: false,
    images: 0,
    created_at: minute(0),
    ...fields,
  };
}
