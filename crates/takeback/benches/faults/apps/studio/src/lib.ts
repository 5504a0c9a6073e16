import { useEffect, useState } from "react";

export type Lesson = { id: number; title: string; day: string };
export const notices = new EventTarget();
export const say = (detail: string) => notices.dispatchEvent(new CustomEvent("say", { detail }));

export async function call<T = object>(method: string, path: string, body?: object): Promise<T | undefined> {
  const response = await fetch(`/api${path}`, { method, body: JSON.stringify(body) }).catch(() => null);
  const answer = await response?.json().catch(() => undefined);
  if (response?.ok) return answer;
  say(answer?.error ?? "That did not work. Try again.");
}

export function useGet<T>(path: string) {
  const [data, setData] = useState<T>();
  useEffect(() => void call<T>("GET", path).then(setData), [path]);
  return [data, () => call<T>("GET", path).then(setData)] as const;
}
