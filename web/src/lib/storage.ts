import { createStore, type Store } from "./store";

/** Text in the browser's storage, which follows changes made in other tabs. Empty text is not kept. */
export function storedText(key: string): Store<string> & { key: string } {
  const store = createStore(withStorage((storage) => storage.getItem(key)) ?? "");
  addEventListener("storage", (event) => event.key === key && store.set(event.newValue ?? ""));
  return {
    ...store,
    key,
    set(text) {
      store.set(text);
      withStorage((storage) => (text ? storage.setItem(key, text) : storage.removeItem(key)));
    },
  };
}

/** Removes all that is stored under these prefixes. Text that this page has read already stays in its memory. */
export function clearStored(...prefixes: string[]) {
  withStorage((storage) => {
    for (const key of Object.keys(storage)) {
      if (prefixes.some((prefix) => key.startsWith(prefix))) storage.removeItem(key);
    }
  });
}

/** Storage throws when it is full or switched off. Kept text then lasts as long as the page. */
export function withStorage<T>(action: (storage: Storage) => T): T | undefined {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}
