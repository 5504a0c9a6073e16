// Runs before the app's code in the pages of the `explore` check. The inspector's `explore` module calls it.

import { accessibilityFaults, sidewaysScrolling } from "./audit";
import { stepsFor } from "./controls";
import { holdOutsideWrites } from "./outside";
import { watchReactions } from "./reactions";
import { look } from "./view";

if (window === top) {
  holdOutsideWrites();
  const takebackExplorer = { ...watchReactions(), look, stepsFor, accessibilityFaults, sidewaysScrolling };
  Object.assign(window, { takebackExplorer });
}
