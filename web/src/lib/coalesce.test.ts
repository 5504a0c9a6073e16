import { expect, test, vi } from "vitest";
import { coalesce } from "./coalesce";

test("calls made during a run cause one more run, and a later call runs again", async () => {
  const task = vi.fn(() => Promise.resolve());
  const run = coalesce(task);
  await Promise.all([run(), run(), run(), run()]);
  expect(task).toHaveBeenCalledTimes(2);
  await run();
  expect(task).toHaveBeenCalledTimes(3);
});
