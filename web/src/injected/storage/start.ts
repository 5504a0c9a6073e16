import { catchUp, seed } from "./catchUp";
import { type Follower, follow } from "./follow";
import { greet, takeNote } from "./protocol";

/** Either lets the app run and follows its storage, or stops the page before any of its code and restores that first. */
export function keepStorage(): Follower | undefined {
  try {
    const note = takeNote();
    if (note === "run anyway") return undefined;
    const sessionIsStale = note === "session is stale";
    const greeting = greet();
    if (greeting.next === "leave_alone") return undefined;
    if (greeting.next === "run" && !sessionIsStale) return follow(greeting.restores);
    stop();
    if (greeting.next === "seed") void seed(greeting.image);
    else catchUp(sessionIsStale);
  } catch (error) {
    console.warn(`Takeback can't keep this page's storage in step with its version. ${error}`);
  }
  return undefined;
}
