import { api, call, forApp, turnImageUrls } from "../api/client";
import { refreshApp } from "../api/refresh";
import type { NewTurn, Turn } from "../api/types";
import { encodeImage } from "../composer/images";
import { ensureModel } from "../model/ensureModel";

export async function startTurn(id: string, body: NewTurn) {
  await call(api.POST("/api/v1/apps/{id}/turns", { ...forApp(id), body }));
  await refreshApp(id);
}

/** Starts a turn from a button. It asks for a model first if there is none, as the prompt box does. */
export async function startTurnWithModel(id: string, body: NewTurn) {
  if (await ensureModel()) await startTurn(id, body);
}

export async function playTourStep(id: string) {
  await call(api.POST("/api/v1/apps/{id}/tour", forApp(id)));
  await refreshApp(id);
}

export async function cancelTurn(id: string, turn: string) {
  await call(api.POST("/api/v1/apps/{id}/turns/{turn}/cancel", { params: { path: { id, turn } } }));
  await refreshApp(id);
}

export async function continueTurn(id: string, turn: string) {
  if (!(await ensureModel())) return;
  await call(api.POST("/api/v1/apps/{id}/turns/{turn}/continue", { params: { path: { id, turn } } }));
  await refreshApp(id);
}

export async function resumeQueue(id: string) {
  await call(api.POST("/api/v1/apps/{id}/queue/resume", forApp(id)));
  await refreshApp(id);
}

export async function startConversation(id: string) {
  await call(api.POST("/api/v1/apps/{id}/new-conversation", forApp(id)));
}

/** Sends a turn's prompt, images and files again. */
export async function repeatTurn(id: string, turn: Turn) {
  if (turn.recording) return playTourStep(id);
  const images = await Promise.all(turnImageUrls(id, turn).map(fetchImage));
  const attachments = turn.attachments?.map((file) => file.id);
  await startTurnWithModel(id, { prompt: turn.prompt, mode: turn.mode, images, attachments });
}

async function fetchImage(url: string) {
  const response = await fetch(url);
  if (!response.ok) throw new Error("An image of that prompt could not be read. Attach it to a new prompt.");
  return encodeImage(await response.blob());
}
