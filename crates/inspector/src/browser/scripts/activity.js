// Runs before the app's code, and notes what says that a page has more to come: changes to it, and timers.
(() => {
  let changes = 0;
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  new MutationObserver(() => changes++).observe(document, everything);

  const timers = new Map();
  let holdsIntervals = false;
  const { setTimeout: soon } = window;
  for (const [set, clear] of [
    ["setTimeout", "clearTimeout"],
    ["setInterval", "clearInterval"],
  ]) {
    const [start, stop, repeats] = [window[set], window[clear], set === "setInterval"];
    window[set] = (callback, delay, ...given) => {
      if (typeof callback !== "function") return start(callback, delay, ...given);
      const schedule = () => timers.set(id, { due: performance.now() + (Number(delay) || 0), repeats, fire });
      const fire = () => {
        if (repeats) schedule();
        else window[clear](id);
        callback.apply(window, given);
      };
      const id = start(() => (repeats && holdsIntervals ? schedule() : fire()), delay);
      schedule();
      return id;
    };
    window[clear] = (id) => {
      timers.delete(id);
      stop(id);
    };
  }

  const value = {
    now() {
      const running = [...timers.values()].filter(({ repeats }) => !(repeats && holdsIntervals));
      const next = running.reduce((first, { due }) => Math.min(first, due), Number.POSITIVE_INFINITY);
      return { changes, next_timer_ms: running.length > 0 ? Math.max(0, Math.round(next - performance.now())) : null };
    },
    /** While intervals are held, a clock on the page does not pass for its reaction to a press. */
    holdIntervals(holds) {
      holdsIntervals = holds;
    },
    /** Fires the timers that are due within this time, in their order, and says whether there were any. */
    hurry(milliseconds, intervalsToo) {
      const isWanted = ({ due, repeats }) => due < performance.now() + milliseconds && (intervalsToo || !repeats);
      const wanted = [...timers].filter(([, timer]) => isWanted(timer)).sort(([, a], [, b]) => a.due - b.due);
      for (const [id, { fire }] of wanted) soon(() => timers.has(id) && fire());
      return wanted.length > 0;
    },
  };
  Object.defineProperty(window, "takebackActivity", { value });
})();
