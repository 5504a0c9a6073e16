/** Runs `task` at once. Any number of calls made while it runs cause one more run after it. */
export function coalesce(task: () => Promise<unknown>): () => Promise<void> {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
