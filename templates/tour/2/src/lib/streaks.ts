import { type Day, daysBefore } from "./days";
import type { Habit } from "./habits";

/** Days in a row up to now. Today cannot break a streak until it is over. */
export function currentStreak(habit: Habit, today: Day): number {
  const done = new Set(habit.done);
  return runEndingOn(done.has(today) ? today : daysBefore(today, 1), done);
}

export function bestStreak(habit: Habit): number {
  const done = new Set(habit.done);
  const lastDays = habit.done.filter((day) => !done.has(daysBefore(day, -1)));
  return Math.max(0, ...lastDays.map((day) => runEndingOn(day, done)));
}

function runEndingOn(last: Day, done: Set<Day>): number {
  let length = 0;
  while (done.has(daysBefore(last, length))) length += 1;
  return length;
}
