import type { ViteHotContext } from "vite/types/hot.js";

/** Calls `onUpdate` just before Vite swaps new code into the page. Without Vite it never does. */
export function watchHotUpdates(onUpdate: () => void) {
  addEventListener("DOMContentLoaded", async () => {
    const client = document.querySelector<HTMLScriptElement>("script[src$='/@vite/client']");
    if (!client) return;
    const vite: { createHotContext?(path: string): ViteHotContext } = await import(/* @vite-ignore */ client.src).catch(
      () => ({}),
    );
    let newest = 0;
    vite.createHotContext?.("/__takeback").on("vite:beforeUpdate", ({ updates }) => {
      // The proxy repeats an update that a loading page may have missed.
      const time = Math.max(...updates.map(({ timestamp }) => timestamp));
      if (time > newest) onUpdate();
      newest = Math.max(newest, time);
    });
  });
}
