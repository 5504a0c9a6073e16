import { watchMedia } from "../lib/media";
import { storedText } from "../lib/storage";
import { createStore } from "../lib/store";

/** "light", "dark", or empty to follow the system. */
export const theme = storedText("takeback:theme");

/** For components that set their colours in code, such as the terminal, and so can't follow the style sheet. */
export const isDark = createStore(false);

const systemIsDark = watchMedia("(prefers-color-scheme: dark)");

function apply() {
  document.documentElement.dataset.theme = theme.get();
  isDark.set(theme.get() ? theme.get() === "dark" : systemIsDark.get());
}

theme.subscribe(apply);
systemIsDark.subscribe(apply);
apply();
