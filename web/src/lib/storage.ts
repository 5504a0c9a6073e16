import { createStore, type Store } from "./store";

/** A string in localStorage, which follows changes made in other tabs. Setting it to "" removes the key. */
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

/** Removes every localStorage key with one of these prefixes. A `storedText` that exists already keeps its value. */
export function clearStored(...prefixes: string[]) {
  withStorage((storage) => {
    for (const key of Object.keys(storage)) {
      if (prefixes.some((prefix) => key.startsWith(prefix))) storage.removeItem(key);
    }
  });
}

/** Runs `action` on localStorage, or returns undefined if that throws, as it does when it is full or switched off. */
export function withStorage<T>(action: (storage: Storage) => T): T | undefined {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}
