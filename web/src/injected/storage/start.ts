import { catchUp, seed } from "./catchUp";
import { follow, type StorageSync } from "./follow";
import { fetchStartInstruction, takeReloadNote } from "./protocol";

/** Either lets the app run and follows its storage, or stops the page before any of its code and restores that first. */
export function startStorageSync(): StorageSync | undefined {
  try {
    const note = takeReloadNote();
    if (note === "run anyway") return undefined;
    const sessionIsStale = note === "session is stale";
    const instruction = fetchStartInstruction();
    if (instruction.next === "leave_alone") return undefined;
    if (instruction.next === "run" && !sessionIsStale) return follow(instruction.restores);
    stop();
    if (instruction.next === "seed") void seed(instruction.image);
    else catchUp(sessionIsStale);
  } catch (error) {
    console.warn(`Takeback can't keep this page's storage in step with its version. ${error}`);
  }
  return undefined;
}
