// While the app runs: sends what it stores to the server, and reloads the page when that is to be restored.

import { type Capture, capture, readArea } from "./image";
import { connect, type FromServer, otherTabs, setReloadNote } from "./protocol";
import { readInitialImage, stopWrites, watchWrites } from "./writes";

/** For this long after new code starts, writes are put down to that code, unless the user touches the page first. */
const LOAD_MS = 2_000;
const POLL_MS = 1_000;
const MIN_PAUSE_MS = 100;
/** Larger storage is sent less often: a megabyte in a second. */
const BYTES_PER_MS = 1_000;
const PAUSE_WHILE_UNSAVABLE_MS = 15_000;
const MAX_RETRY_MS = 30_000;

export interface StorageSync {
  /** Resolves once new code may run on this storage, and never if the page has to reload instead. */
  beforeNewCode(): Promise<void>;
  afterNewCode(): void;
}

export function follow(restores: number): StorageSync {
  const readAreas = () => JSON.stringify([readArea(localStorage), readArea(sessionStorage)]);
  let areas = readAreas();
  let databasesChanged = false;
  let isLoading = true;
  let isLeaving = false;
  let loadTimer: number | undefined;
  let saveTimer: number | undefined;
  let nextSaveAt = 0;
  let retryMs = POLL_MS;
  let sending = Promise.resolve();
  const waiting: (() => void)[] = [];
  let link = open();

  function open() {
    const link = connect(`restores=${restores}`, onServerMessage);
    void link.closed.then(() => {
      if (isLeaving) return;
      setTimeout(reopen, retryMs);
      retryMs = Math.min(retryMs * 2, MAX_RETRY_MS);
    });
    return link;
  }

  function reopen() {
    link = open();
    waiting.length = 0;
    databasesChanged = true;
    void sync();
  }

  function onServerMessage({ type }: FromServer) {
    retryMs = POLL_MS;
    if (type === "moved") void sync();
    else if (type === "in_step") waiting.shift()?.();
    else leave(type === "stale");
  }

  function send(capturing: Promise<Capture>, on_load: boolean) {
    sending = sending.then(async () => {
      const capture = await capturing;
      const pause = "image" in capture ? capture.image.length / BYTES_PER_MS : PAUSE_WHILE_UNSAVABLE_MS;
      nextSaveAt = Date.now() + Math.max(pause, MIN_PAUSE_MS);
      link.send({ type: "save", capture, on_load });
    });
  }

  function saveNow() {
    clearTimeout(saveTimer);
    saveTimer = undefined;
    if (isLeaving) return;
    const now = readAreas();
    if (now === areas && !databasesChanged) return;
    areas = now;
    databasesChanged = false;
    send(capture(), isLoading);
  }

  function saveSoon() {
    saveTimer ??= setTimeout(saveNow, nextSaveAt - Date.now());
  }

  async function sync() {
    saveNow();
    // The sync joins the send queue, so that it reaches the server after earlier writes and before later ones.
    const answered = new Promise<void>((resolve) => {
      sending = sending.then(() => {
        waiting.push(resolve);
        link.send({ type: "sync" });
      });
    });
    await Promise.race([answered, link.closed]);
    if (isLeaving) await new Promise(() => {});
  }

  /** Writes so far are sent first, so that they keep the `on_load` value that applied when they were made. */
  function setLoading(loading: boolean) {
    clearTimeout(loadTimer);
    if (loading !== isLoading) saveNow();
    isLoading = loading;
  }

  function afterNewCode() {
    setLoading(true);
    loadTimer = setTimeout(() => setLoading(false), LOAD_MS);
  }

  /** Reloads the page. The new page restores the storage, once none of this page's code or workers is left. */
  function leave(isStale: boolean) {
    setReloadNote("session is stale");
    if (!isLeaving) location.reload();
    isLeaving = true;
    if (isStale) stopWrites();
  }

  send(capture(readInitialImage()), false);
  void sync();
  watchWrites((where) => {
    databasesChanged ||= where === "database";
    saveSoon();
  });
  setInterval(() => document.hidden || saveSoon(), POLL_MS);
  document.addEventListener("visibilitychange", () => {
    // A worker may have written.
    databasesChanged ||= document.hidden;
    saveNow();
  });
  addEventListener("load", () => isLoading && afterNewCode());
  for (const touch of ["pointerdown", "keydown", "beforeinput", "drop"]) {
    addEventListener(touch, () => setLoading(false), { capture: true, passive: true });
  }
  otherTabs().onmessage = () => leave(true);

  return {
    async beforeNewCode() {
      await sync();
      afterNewCode();
    },
    afterNewCode,
  };
}
