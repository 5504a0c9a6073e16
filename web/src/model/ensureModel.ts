import { statusQuery } from "../api/queries";
import { queryClient } from "../api/queryClient";
import { createStore } from "../lib/store";
import { ensureUser } from "../people/session";

interface ModelRequest {
  /** A prompt goes out as soon as a model is saved. */
  promptWaiting: boolean;
  finish(saved: boolean): void;
}

/** Set while the model dialog is open. */
export const modelRequest = createStore<ModelRequest | null>(null);

/** Opens the model dialog, and tells whether a model was saved in it. */
export function chooseModel({ promptWaiting = false } = {}): Promise<boolean> {
  return new Promise((resolve) => {
    modelRequest.set({
      promptWaiting,
      finish(saved) {
        modelRequest.set(null);
        resolve(saved);
      },
    });
  });
}

/** Whether there is a model to answer a prompt, after asking the owner for one if need be. */
export async function ensureModel(): Promise<boolean> {
  const { role } = await ensureUser();
  const { model } = await queryClient.fetchQuery(statusQuery);
  if (model) return true;
  if (role === "owner") return chooseModel({ promptWaiting: true });
  throw new Error("This server has no model yet. Ask its owner to connect one, then send this again.");
}
