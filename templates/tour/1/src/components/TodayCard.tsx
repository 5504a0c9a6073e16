import { type Day, daysUpTo, weekdayInitial } from "../lib/days";
import type { Habit } from "../lib/habits";

function encouragement(done: number, total: number): string {
  if (total === 0) return "A clean slate";
  if (done === total) return "All done. Enjoy it.";
  if (done === 0) return "Start with the easy one";
  return total - done === 1 ? "Just one to go" : `${total - done} to go`;
}

export function TodayCard({ habits, today }: { habits: Habit[]; today: Day }) {
  const doneOn = (day: Day) => habits.filter((habit) => habit.done.includes(day)).length;
  const percentOn = (day: Day) => Math.round((100 * doneOn(day)) / Math.max(habits.length, 1));
  const percent = percentOn(today);

  return (
    <section aria-label="Today" className="rounded-card bg-forest bg-glow p-5 text-white shadow-card md:p-6">
      <div className="flex items-center gap-5 md:flex-col md:text-center">
        <div className="relative grid size-20 shrink-0 place-items-center md:size-36">
          <svg aria-hidden="true" viewBox="0 0 100 100" className="absolute inset-0 -rotate-90 fill-none stroke-9">
            <circle cx="50" cy="50" r="45" className="stroke-white/15" />
            <circle
              cx="50"
              cy="50"
              r="45"
              pathLength={100}
              strokeDasharray="100 200"
              strokeDashoffset={100 - percent}
              strokeLinecap="round"
              className="stroke-sprout motion-safe:transition-all motion-safe:duration-700"
            />
          </svg>
          <span className="text-lg font-semibold tracking-tight tabular-nums md:text-3xl">{percent}%</span>
        </div>
        <div aria-live="polite">
          <p className="text-lg font-semibold tracking-tight">{encouragement(doneOn(today), habits.length)}</p>
          <p className="text-sm text-white/75">
            {doneOn(today)} of {habits.length} done today
          </p>
        </div>
      </div>
      <div aria-hidden="true" className="mt-6 hidden justify-between md:flex">
        {daysUpTo(today, 7).map((day) => (
          <div key={day} className="flex w-6 flex-col items-center gap-2 text-xs text-white/75">
            <div className="flex h-12 w-2.5 items-end rounded-full bg-white/15">
              <div
                style={{ height: `${percentOn(day)}%` }}
                className={`w-full rounded-full transition-all duration-500 ${day === today ? "bg-sprout" : "bg-sprout/55"}`}
              />
            </div>
            {weekdayInitial(day)}
          </div>
        ))}
      </div>
    </section>
  );
}
