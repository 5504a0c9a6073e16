import type { AppEvent } from "./types";

const BATCH_MS = 25;
const RETRY_MS = 1_000;

interface Listener {
  onEvents(events: AppEvent[]): void;
  onLink(up: boolean): void;
}

/**
 * Delivers an app's events that follow the one with the id `after`, in batches, until the returned function is called.
 *
 * It reconnects by itself because `EventSource` gives up for good on an error status. A hidden tab lets go of its
 * stream, as a browser opens only six connections to one host.
 */
export function followEvents(appId: string, after: number, { onEvents, onLink }: Listener): () => void {
  let source: EventSource | undefined;
  let lastId = after;
  let batch: AppEvent[] = [];
  let batchTimer: number | undefined;
  let retryTimer: number | undefined;

  function deliver() {
    const events = batch;
    batch = [];
    onEvents(events);
  }

  function disconnect() {
    source?.close();
    clearTimeout(retryTimer);
  }

  function connect() {
    disconnect();
    if (document.hidden) return;
    source = new EventSource(`/api/v1/apps/${appId}/events?after=${lastId}`);
    source.onopen = () => onLink(true);
    source.onmessage = (message: MessageEvent<string>) => {
      const event: AppEvent = JSON.parse(message.data);
      lastId = event.id;
      if (batch.push(event) === 1) batchTimer = setTimeout(deliver, BATCH_MS);
    };
    source.onerror = () => {
      disconnect();
      onLink(false);
      retryTimer = setTimeout(connect, RETRY_MS);
    };
  }

  connect();
  document.addEventListener("visibilitychange", connect);
  return () => {
    document.removeEventListener("visibilitychange", connect);
    clearTimeout(batchTimer);
    disconnect();
  };
}
