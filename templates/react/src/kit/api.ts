// Calling the app's own routes.
import { QueryClient, useMutation, useQuery } from "@tanstack/react-query";

export class RequestError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const queries = new QueryClient({
  defaultOptions: {
    // A refusal would only come again, but a lost connection may mend.
    queries: { retry: (failures, error) => !(error instanceof RequestError) && failures < 2 },
  },
});

interface Refusal {
  error?: string | { name?: string; message: string } | null;
  message?: string;
}

/** Routes refuse with `{ error }`, Better Auth with `{ message }`, and `zValidator` with its list of issues. */
function wordsOf({ error, message }: Refusal): string | undefined {
  if (typeof error === "string") return error;
  if (error?.name !== "ZodError") return error?.message ?? message;
  const issues: { path: string[]; message: string }[] = JSON.parse(error.message);
  return issues.map(({ path, message }) => `${path.join(".")}: ${message}.`).join(" ");
}

async function answerTo(method: string, path: string, body?: object): Promise<Response> {
  const json = { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { method, ...(body instanceof FormData ? { body } : body && json) });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => undefined);
  throw new RequestError(wordsOf(refusal ?? {}) ?? "That did not work. Try again.", response.status);
}

/** Sends JSON, or a form with files, and gives the JSON that comes back. It throws an error whose message is fit to show. */
export async function request<T = unknown>(method: string, path: string, body?: object): Promise<T> {
  return (await answerTo(method, path, body)).json().catch(() => undefined);
}

/** Posts to a route that answers with text piece by piece. `onText` gets all of the text so far. */
export async function stream(path: string, body: object, onText: (text: string) => void): Promise<string> {
  const reader = (await answerTo("POST", path, body)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    text += piece.value;
    onText(text);
  }
  return text;
}

/** Like `request`, and then has every `useGet` on the page read again. */
export async function send<T = unknown>(method: string, path: string, body?: object): Promise<T> {
  const answer = await request<T>(method, path, body);
  await queries.invalidateQueries();
  return answer;
}

/** `const { data, error, isPending } = useGet<Note[]>("/api/notes")` */
export function useGet<T>(path: string) {
  return useQuery({ queryKey: [path], queryFn: () => request<T>("GET", path) }, queries);
}

/** Follows some work, such as a `send`: `mutate` begins it, and `isPending` and `error` say how it goes. */
export function useAction<Input = void, Output = unknown>(work: (input: Input) => Promise<Output>) {
  return useMutation({ mutationFn: work }, queries);
}
