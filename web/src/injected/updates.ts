import type { ViteHotContext } from "vite/types/hot.js";
import type { StorageSync } from "./storage/follow";

interface ViteClient {
  createHotContext?(path: string): ViteHotContext;
}

/** Makes sure that this page misses no hot update, and calls `onUpdate` before each. Without Vite it does nothing. */
export function followHotUpdates(onUpdate: () => void, storage?: StorageSync) {
  let neverStarted = false;
  const onEarlyError = ({ target }: Event) => {
    neverStarted ||= target === window || (target instanceof HTMLScriptElement && target.type === "module");
  };
  addEventListener("error", onEarlyError, true);

  async function onLoaded() {
    removeEventListener("error", onEarlyError, true);
    const client = document.querySelector<HTMLScriptElement>("script[src$='/@vite/client']");
    if (!client) return;
    const vite: ViteClient = await import(/* @vite-ignore */ client.src).catch(() => ({}));
    const hot = vite.createHotContext?.("/__takeback");
    // If the entry module failed, a hot update of the fixed module would not run it again. So the page reloads.
    hot?.on("vite:beforeUpdate", () => (neverStarted ? location.reload() : onUpdate()));
    // Vite waits for its listeners, so new code never meets storage that is still to be restored.
    hot?.on("vite:beforeUpdate", () => storage?.beforeNewCode());
    hot?.on("vite:afterUpdate", () => storage?.afterNewCode());
    // The proxy holds updates back until it hears this.
    hot?.send("takeback:loaded");
  }
  addEventListener("DOMContentLoaded", onLoaded, { once: true });
}
