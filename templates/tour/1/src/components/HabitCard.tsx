import { Check, Trash2 } from "lucide-react";
import type { CSSProperties } from "react";
import { type Day, daysUpTo, longDate, weekdayInitial } from "../lib/days";
import type { Habit } from "../lib/habits";

interface Props {
  habit: Habit;
  today: Day;
  onToggle: (day: Day) => void;
  onRemove: () => void;
}

export function HabitCard({ habit, today, onToggle, onRemove }: Props) {
  const week = daysUpTo(today, 7);
  const doneThisWeek = week.filter((day) => habit.done.includes(day)).length;

  return (
    <li
      style={{ "--hue": habit.hue } as CSSProperties}
      className="rounded-card border bg-surface p-4 shadow-card sm:p-5"
    >
      <div className="flex items-center gap-3.5">
        <button
          type="button"
          aria-label={`${habit.name}, today`}
          aria-pressed={habit.done.includes(today)}
          onClick={() => onToggle(today)}
          className="grid size-12 shrink-0 place-items-center rounded-full border-2 border-habit/60 text-habit/30 transition hover:text-habit active:scale-90 aria-pressed:border-habit aria-pressed:bg-habit aria-pressed:text-on-accent"
        >
          <Check strokeWidth={3} className="size-5" />
        </button>
        <div className="min-w-0 flex-1">
          <h2 className="text-lg leading-snug font-semibold tracking-tight wrap-anywhere">{habit.name}</h2>
          <p className="text-sm text-muted">{doneThisWeek} of the last 7 days</p>
        </div>
        <button
          type="button"
          aria-label={`Delete ${habit.name}`}
          onClick={onRemove}
          className="-mr-1.5 grid size-11 shrink-0 place-items-center rounded-full text-muted transition hover:bg-danger/10 hover:text-danger"
        >
          <Trash2 className="size-4" />
        </button>
      </div>
      <div className="mt-4 grid grid-cols-7 gap-1.5">
        {week.map((day) => (
          <button
            key={day}
            type="button"
            aria-label={`${habit.name}, ${longDate(day)}`}
            aria-pressed={habit.done.includes(day)}
            aria-current={day === today ? "date" : undefined}
            onClick={() => onToggle(day)}
            className="h-11 rounded-xl bg-ink/4 text-sm font-medium text-muted ring-habit/60 ring-inset transition hover:bg-ink/8 active:scale-95 aria-pressed:bg-habit-soft aria-pressed:font-semibold aria-pressed:text-habit-ink aria-[current]:ring-2"
          >
            {weekdayInitial(day)}
          </button>
        ))}
      </div>
    </li>
  );
}
