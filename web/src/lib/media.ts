import { createStore, type Store } from "./store";

/** Whether a media query matches, kept up to date. */
export function watchMedia(query: string): Store<boolean> {
  const media = matchMedia(query);
  const matches = createStore(media.matches);
  media.addEventListener("change", () => matches.set(media.matches));
  return matches;
}
