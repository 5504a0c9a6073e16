import { diagnoseLostStream, forgetApp, refreshAfter, refreshMissed } from "./refresh";
import type { AppEvent, Change } from "./types";

const BATCH_MS = 25;
const RETRY_MS = 1_000;
/** About as long as the preview takes to show a move. Reading and rendering any sooner would compete with it. */
const PREVIEW_FIRST_MS = 60;

interface Listener {
  onEvents(events: AppEvent[]): void;
  onConnection(isOpen: boolean): void;
}

/** Keeps the queries fresh on a page that shows no app, until the returned function is called. */
export function followChanges(): () => void {
  return follow(() => "/api/v1/changes");
}

/**
 * Does the same on an app's page, and on that one connection also delivers the app's events that come after the one
 * with the id `after`.
 */
export function followApp(appId: string, after: number, listener: Listener): () => void {
  return follow((lastId = after) => `/api/v1/apps/${appId}/events?changes=true&after=${lastId}`, {
    appId,
    ...listener,
  });
}

/**
 * It reconnects by itself, because `EventSource` gives up for good on an error status. A hidden tab closes its stream,
 * because a browser opens only six connections to one host.
 */
function follow(url: (lastEventId?: number) => string, app?: Listener & { appId: string }): () => void {
  let source: EventSource | undefined;
  let lastEventId: number | undefined;
  let retryTimer: number | undefined;
  let batchTimer: number | undefined;
  const batch = { events: [] as AppEvent[], changes: [] as Change[] };

  function deliver() {
    batchTimer = undefined;
    const [events, changes] = [batch.events.splice(0), batch.changes.splice(0)];
    const has = (type: AppEvent["type"]) => events.some((event) => event.type === type);
    if (app && has("redacted")) return forgetApp(app.appId);
    if (events.length > 0) app?.onEvents(events);
    const refreshStale = () => refreshAfter(changes, events, app?.appId);
    if (has("operation") && !has("turn")) setTimeout(refreshStale, PREVIEW_FIRST_MS);
    else refreshStale();
  }

  function disconnect() {
    source?.close();
    clearTimeout(retryTimer);
  }

  function connect() {
    disconnect();
    if (document.hidden) return;
    source = new EventSource(url(lastEventId));
    source.onopen = () => {
      app?.onConnection(true);
      refreshMissed();
    };
    source.onmessage = ({ data }: MessageEvent<string>) => {
      const event: AppEvent = JSON.parse(data);
      lastEventId = event.id;
      batch.events.push(event);
      batchTimer ??= setTimeout(deliver, BATCH_MS);
    };
    source.addEventListener("change", ({ data }: MessageEvent<string>) => {
      batch.changes.push(JSON.parse(data));
      batchTimer ??= setTimeout(deliver, BATCH_MS);
    });
    source.onerror = () => {
      disconnect();
      app?.onConnection(false);
      diagnoseLostStream();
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
