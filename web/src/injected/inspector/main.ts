// What the inspector runs in the sandbox's browser. It is built as one script that defines `takeback`.

import { capture, readImage, restore, type StorageImage } from "../storage/image";
import { judge, type Observation } from "./drift";
import { shownText, watchReads } from "./reads";

export { capture, restore };

/** Call this before the app's code runs. After the load, `takebackVerdict` reports how the app handled the data. */
export function watch() {
  const reads = watchReads();
  async function takebackVerdict(saved: StorageImage, before: Observation | null) {
    reads.stop();
    return judge({ saved, left: await readImage(), reads: reads.seen, text: shownText() }, before ?? undefined);
  }
  Object.assign(window, { takebackVerdict });
}
