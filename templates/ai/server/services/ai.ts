// Asking a model, at AI_BASE_URL. Outside Takeback, any API in OpenAI's dialect will do.
import { createHash } from "node:crypto";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { APICallError, generateText, Output, type Prompt, streamText } from "ai";
import type { Context } from "hono";
import type { ZodType } from "zod";
import { refuse } from "./access";

/** The statuses of a request that is past a limit. Their messages are meant for whoever asked. */
const LIMITS = [402, 413, 429];

function settingsFor(c: Context) {
  const { AI_BASE_URL: baseURL, AI_API_KEY: apiKey, AI_MODEL: model } = process.env;
  if (!baseURL || !model) throw new Error("Set AI_BASE_URL, AI_API_KEY and AI_MODEL.");
  const provider = createOpenAICompatible({ name: "ai", baseURL, apiKey, supportsStructuredOutputs: true });
  // The limit for each visitor goes by this.
  const visitor = c.get("user")?.id ?? c.req.header("x-real-ip");
  const user = visitor && createHash("sha256").update(visitor).digest("hex");
  return { model: provider(model), providerOptions: { ai: { user } }, maxRetries: 0 };
}

/** Anything else that went wrong is for the maker's log, and not for a visitor. */
function refuseFor(error: unknown): never {
  if (APICallError.isInstance(error) && LIMITS.includes(error.statusCode ?? 0)) refuse(429, error.message);
  console.error(`The model did not answer: ${error instanceof Error ? error.message : JSON.stringify(error)}`);
  refuse(424, "The AI could not answer just now. Try again.");
}

export async function ask(c: Context, prompt: Prompt): Promise<string> {
  return (await generateText({ ...settingsFor(c), ...prompt }).catch(refuseFor)).text;
}

export function askFor<T>(c: Context, schema: ZodType<T>, prompt: Prompt): Promise<T> {
  const answer = generateText({ ...settingsFor(c), ...prompt, output: Output.object({ schema }) });
  return answer.then(({ output }) => output).catch(refuseFor);
}

/** A response of plain text, piece by piece. If the model breaks off, so does the response. */
export async function askStreaming(c: Context, prompt: Prompt): Promise<Response> {
  const { fullStream } = streamText({ ...settingsFor(c), ...prompt, onError() {} });
  const encoder = new TextEncoder();
  const pieces = (async function* () {
    for await (const part of fullStream) {
      if (part.type === "error") refuseFor(part.error);
      if (part.type === "text-delta") yield encoder.encode(part.text);
    }
  })();
  // Until the first piece has come, a refusal can still be the response.
  let next: ReturnType<typeof pieces.next> | undefined = Promise.resolve(await pieces.next());
  const body = new ReadableStream({
    async pull(controller) {
      const { done, value } = await (next ?? pieces.next());
      next = undefined;
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
  return c.body(body, 200, { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" });
}
