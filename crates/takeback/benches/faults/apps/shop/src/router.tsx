import { type MouseEvent, type ReactNode, useSyncExternalStore } from "react";

function subscribe(change: () => void) {
  addEventListener("popstate", change);
  return () => removeEventListener("popstate", change);
}

export const usePath = () => useSyncExternalStore(subscribe, () => location.pathname);

export function go(path: string) {
  history.pushState(null, "", path);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function Link({ to, children }: { to: string; children: ReactNode }) {
  function follow(event: MouseEvent) {
    event.preventDefault();
    go(to);
  }
  return (
    <a href={to} onClick={follow} className="inline-block py-3 text-accent underline">
      {children}
    </a>
  );
}
