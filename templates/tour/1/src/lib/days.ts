/** A day on the local calendar, as YYYY-MM-DD. */
export type Day = string;

export function toDay(date: Date): Day {
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

/** Noon, so that a change of clocks never moves the date. */
export function toDate(day: Day): Date {
  return new Date(`${day}T12:00`);
}

export function daysBefore(day: Day, count: number): Day {
  const date = toDate(day);
  date.setDate(date.getDate() - count);
  return toDay(date);
}

/** The `count` days that end with `last`, oldest first. */
export function daysUpTo(last: Day, count: number): Day[] {
  return Array.from({ length: count }, (_, index) => daysBefore(last, count - 1 - index));
}

export function longDate(day: Day): string {
  return toDate(day).toLocaleDateString(undefined, { weekday: "long", month: "long", day: "numeric" });
}

export function weekdayInitial(day: Day): string {
  return toDate(day).toLocaleDateString(undefined, { weekday: "narrow" });
}
