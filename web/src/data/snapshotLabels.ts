import type { DataSnapshot } from "./queries";

const reasons = {
  before_turn: "Before the agent changed it",
  after_turn: "At the end of a turn",
  before_move: "Before going to another version",
  before_restore: "Before another snapshot was restored",
  before_sql: "Before SQL was run",
  before_loss: "Before something in it was emptied or removed",
  save: "When a version was saved",
  put_aside: "Put aside with unfinished work",
  routine: "Saved automatically",
} satisfies Record<NonNullable<DataSnapshot["reason"]>, string>;

/** Why a snapshot was taken. Older ones, and a browser's, have no recorded reason. */
export function snapshotReason({ reason, by_turn }: Pick<DataSnapshot, "reason" | "by_turn">): string {
  if (by_turn && reason !== "put_aside") return "After the agent changed it";
  return reasons[reason ?? "routine"];
}

/** A snapshot's time, to the second, since several may be taken within a minute. */
export const snapshotTime = (time: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
