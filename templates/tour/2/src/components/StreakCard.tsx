import { Flame } from "lucide-react";
import { type Day, daysUpTo, longDate } from "../lib/days";
import type { Habit } from "../lib/habits";
import { currentStreak } from "../lib/streaks";

const WEEKS = 12;
const SHADES = ["bg-ink/6", "bg-flame/25", "bg-flame/55", "bg-flame"];

export function StreakCard({ habits, today }: { habits: Habit[]; today: Day }) {
  const longest = Math.max(0, ...habits.map((habit) => currentStreak(habit, today)));

  return (
    <section className="rounded-card border bg-surface p-5 shadow-card">
      <div className="flex items-center gap-3.5">
        <div className="grid size-12 shrink-0 place-items-center rounded-2xl bg-linear-to-b from-amber-400 to-flame text-white">
          <Flame className="size-6 fill-white" />
        </div>
        <div>
          <p className="text-2xl leading-tight font-bold tracking-tight tabular-nums">
            {longest} {longest === 1 ? "day" : "days"}
          </p>
          <p className="text-sm text-muted">Longest current streak</p>
        </div>
      </div>
      <div
        role="img"
        aria-label={`How much was done on each day of the last ${WEEKS} weeks`}
        className="mt-5 grid auto-cols-fr grid-flow-col grid-rows-7 gap-1"
      >
        {daysUpTo(today, WEEKS * 7).map((day) => {
          const done = habits.filter((habit) => habit.done.includes(day)).length;
          const shade = SHADES[Math.ceil((done * (SHADES.length - 1)) / Math.max(habits.length, 1))];
          return (
            <div
              key={day}
              title={`${longDate(day)}: ${done} done`}
              className={`aspect-square rounded-sm transition-colors ${shade}`}
            />
          );
        })}
      </div>
      <p className="mt-2.5 flex justify-between text-xs text-muted">
        <span>{WEEKS} weeks ago</span>
        <span>Today</span>
      </p>
    </section>
  );
}
