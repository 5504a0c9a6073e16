import { Sprout } from "lucide-react";
import { useState } from "react";
import { DeletedNotice } from "./components/DeletedNotice";
import { HabitCard } from "./components/HabitCard";
import { NewHabitForm } from "./components/NewHabitForm";
import { TodayCard } from "./components/TodayCard";
import { longDate } from "./lib/days";
import { type Habit, useHabits } from "./lib/habits";
import { useToday } from "./lib/useToday";

export default function App() {
  const today = useToday();
  const { habits, add, toggle, remove, restore } = useHabits();
  const [deleted, setDeleted] = useState<Habit[]>([]);
  const examples = habits.filter((habit) => habit.example);

  function discard(gone: Habit[]) {
    remove(gone);
    setDeleted(gone);
  }

  return (
    <main className="mx-auto max-w-4xl px-4 pt-8 pb-24 sm:px-8 lg:pt-14">
      <header className="px-1">
        <p className="text-sm font-medium text-muted">{longDate(today)}</p>
        <h1 className="text-4xl font-bold tracking-tighter md:text-5xl">Habits</h1>
      </header>

      <div className="mt-6 grid grid-cols-1 items-start gap-5 md:grid-cols-[17rem_minmax(0,1fr)] md:grid-rows-[auto_1fr]">
        <TodayCard habits={habits} today={today} />

        <div className="space-y-3 md:row-span-2">
          <NewHabitForm onAdd={add} />
          {habits.length === 0 ? (
            <div className="flex flex-col items-center rounded-card border border-dashed px-6 py-16 text-center">
              <Sprout className="size-10 text-accent" strokeWidth={1.5} />
              <p className="mt-4 text-lg font-semibold tracking-tight">Start with something small</p>
              <p className="mt-1 text-muted">Name one thing above that takes two minutes a day.</p>
            </div>
          ) : (
            <ul className="space-y-3">
              {habits.map((habit) => (
                <HabitCard
                  key={habit.id}
                  habit={habit}
                  today={today}
                  onToggle={(day) => toggle(habit, day)}
                  onRemove={() => discard([habit])}
                />
              ))}
            </ul>
          )}
          {examples.length > 0 && (
            <button
              type="button"
              onClick={() => discard(examples)}
              className="mx-auto block h-11 rounded-full px-4 text-sm text-muted underline underline-offset-4 transition hover:text-ink"
            >
              Clear the examples
            </button>
          )}
        </div>
      </div>

      {deleted.length > 0 && (
        <DeletedNotice
          what={deleted.length === 1 ? `“${deleted[0].name}”` : "the examples"}
          onRestore={() => {
            restore(deleted);
            setDeleted([]);
          }}
          onDismiss={() => setDeleted([])}
        />
      )}
    </main>
  );
}
