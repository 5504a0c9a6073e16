// Runs before the app's code, and notes what says that a page has more to come: changes to it, and timers.
(() => {
  let changes = 0;
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  new MutationObserver(() => changes++).observe(document, everything);

  // When each timer next fires.
  const due = new Map();
  for (const [set, clear] of [
    ["setTimeout", "clearTimeout"],
    ["setInterval", "clearInterval"],
  ]) {
    const [start, stop] = [window[set], window[clear]];
    window[set] = (callback, delay, ...given) => {
      if (typeof callback !== "function") return start(callback, delay, ...given);
      const schedule = () => due.set(id, performance.now() + (Number(delay) || 0));
      const fire = () => {
        if (set === "setInterval") schedule();
        else due.delete(id);
        callback.apply(window, given);
      };
      const id = start(fire, delay);
      schedule();
      return id;
    };
    window[clear] = (id) => {
      due.delete(id);
      stop(id);
    };
  }

  const value = () => {
    const next = [...due.values()].reduce((first, time) => Math.min(first, time), Number.POSITIVE_INFINITY);
    return { changes, next_timer_ms: due.size > 0 ? Math.max(0, Math.round(next - performance.now())) : null };
  };
  Object.defineProperty(window, "takebackActivity", { value });
})();
