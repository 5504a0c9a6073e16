import type { AppEvent, ChatPage } from "../api/types";
import { type Chat, emptyChat, foldEvents } from "./fold";

/** The part of an app's event log that the page has read. It always reaches to the newest event. */
export interface Log {
  batches: AppEvent[][];
  chat: Chat;
  /** The cursor for reading earlier turns, if there are any. */
  next?: number | null;
}

type LogUpdate = { type: "latest" | "earlier"; page: ChatPage } | { type: "new"; events: AppEvent[] };

export const emptyLog: Log = { batches: [], chat: emptyChat };

export function nextLog(log: Log, update: LogUpdate): Log {
  if (update.type === "new") {
    return { ...log, batches: [...log.batches, update.events], chat: foldEvents(log.chat, update.events) };
  }
  // The chat is rebuilt from the start, because a later event may be about a turn that has only now been read.
  const events = [update.page.events, ...(update.type === "earlier" ? log.batches : [])].flat();
  return { batches: [events], chat: foldEvents(emptyChat, events), next: update.page.next };
}
