interface Options {
  waitMs: number;
  atMost: number;
}

/**
 * Turns `load`, which returns one value for each key, into a function of a single key. Keys that are asked for within
 * `waitMs` go out in one call, except those whose signal has aborted.
 */
export function batched<Key, Value>(load: (keys: Key[]) => Promise<Value[]>, { waitMs, atMost }: Options) {
  const waiting: { key: Key; signal: AbortSignal; resolve(value: Promise<Value>): void }[] = [];

  function send() {
    const wanted = waiting.splice(0).filter(({ signal }) => !signal.aborted);
    while (wanted.length > 0) {
      const batch = wanted.splice(0, atMost);
      const loaded = load(batch.map(({ key }) => key));
      for (const [index, { resolve }] of batch.entries()) resolve(loaded.then((values) => values[index] as Value));
    }
  }

  return (key: Key, signal: AbortSignal) =>
    new Promise<Value>((resolve) => {
      if (waiting.push({ key, signal, resolve }) === 1) setTimeout(send, waitMs);
    });
}
