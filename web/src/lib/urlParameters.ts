import { navigate, useSearch } from "wouter/use-browser-location";

/** One query parameter of the page's URL. State that is kept there survives a reload, and works with links and Back. */
export function useUrlParameter(name: string): string | undefined {
  return new URLSearchParams(useSearch()).get(name) ?? undefined;
}

/** Sets parameters, and removes those that are undefined. With `replace`, Back skips this change. */
export function setUrlParameters(changes: Record<string, string | undefined>, options?: { replace: boolean }) {
  const parameters = new URLSearchParams(location.search);
  const before = parameters.toString();
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) parameters.delete(name);
    else parameters.set(name, value);
  }
  if (parameters.toString() === before) return;
  const search = parameters.toString().replaceAll("%2F", "/").replaceAll("%2C", ",");
  navigate(location.pathname + (search && `?${search}`), options);
}
