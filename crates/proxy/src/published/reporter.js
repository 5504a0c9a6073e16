// Tells the app's own host of uncaught errors, and of pages that its router shows. It stores nothing in the browser.
(() => {
  const endpoint = document.currentScript.src;
  const send = (report) => navigator.sendBeacon(endpoint, JSON.stringify({ ...report, path: location.pathname }));
  // A cut can leave half of a surrogate pair, which the server would refuse.
  const clip = (text, length) => `${text}`.slice(0, length).replace(/\p{Surrogate}/gu, "");

  const reported = new Set();
  function report(error, fallback, place) {
    const message = clip(error?.message ? `${error.name ?? "Error"}: ${error.message}` : fallback, 300);
    const stack = clip(error?.stack ?? place, 4000);
    // The maker can fix neither a browser's extension nor another origin's script, whose errors have no details.
    const isNoise = /^(Script error|ResizeObserver loop)/.test(message) || /-extension:\/\//.test(stack);
    if (isNoise || reported.has(message) || reported.size >= 5) return;
    reported.add(message);
    send({ type: "error", message, stack });
  }
  addEventListener("error", ({ error, message, filename, lineno, colno }) => {
    if (message) report(error, message, `at ${filename}:${lineno}:${colno}`);
  });
  addEventListener("unhandledrejection", ({ reason }) => {
    report(reason, typeof reason === "string" ? reason : "A promise was rejected with no message", "");
  });

  let shown = location.pathname;
  function countView() {
    if (shown !== location.pathname) send({ type: "view" });
    shown = location.pathname;
  }
  const { pushState, replaceState } = history;
  history.pushState = function (...args) {
    pushState.apply(this, args);
    countView();
  };
  // A redirect is part of the view that led to it.
  history.replaceState = function (...args) {
    replaceState.apply(this, args);
    shown = location.pathname;
  };
  addEventListener("popstate", countView);
})();
