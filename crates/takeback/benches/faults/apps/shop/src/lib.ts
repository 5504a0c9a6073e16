export const money = (cents: number) => `$${(cents / 100).toFixed(2)}`;

export async function call<T>(method: string, path: string, body?: object): Promise<T> {
  const response = await fetch(`/api${path}`, { method, body: JSON.stringify(body) });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? "That did not work. Try again.");
  return answer;
}
