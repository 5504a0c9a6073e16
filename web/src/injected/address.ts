/** Reports the page's path, query and fragment, now and whenever the app's router changes them. */
export function watchAddress(onAddress: (address: string) => void) {
  const report = () => onAddress(location.pathname + location.search + location.hash);
  for (const name of ["pushState", "replaceState"] as const) {
    const original = history[name];
    history[name] = function (...args) {
      original.apply(this, args);
      report();
    };
  }
  addEventListener("popstate", report);
  report();
}
