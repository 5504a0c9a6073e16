import { useState } from "react";

export interface Draft {
  text: string;
  set(text: string): void;
}

/** Text that outlives the page: each change is written to the browser's storage under `name`. */
export function useDraft(name: string): Draft {
  const key = `takeback:draft:${name}`;
  const [text, setText] = useState(() => withStorage((storage) => storage.getItem(key)) ?? "");
  return {
    text,
    set(next) {
      setText(next);
      withStorage((storage) => (next ? storage.setItem(key, next) : storage.removeItem(key)));
    },
  };
}

/** Storage throws when it is full or switched off. The draft then lasts as long as the page. */
function withStorage<T>(action: (storage: Storage) => T): T | undefined {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}
