import { useEffect, useState } from "react";
import { type Day, daysBefore, toDay } from "./days";

export interface Habit {
  id: string;
  name: string;
  /** An OKLCH hue, from which the habit's colours are derived. */
  hue: number;
  done: Day[];
  example?: boolean;
}

const KEY = "habits";
const HUES = [155, 250, 305, 40, 200, 355];

export function useHabits() {
  const [habits, setHabits] = useState(load);

  // Follows changes made in another tab.
  useEffect(() => {
    const reload = () => setHabits(load());
    window.addEventListener("storage", reload);
    return () => window.removeEventListener("storage", reload);
  }, []);

  function save(next: Habit[]) {
    setHabits(next);
    localStorage.setItem(KEY, JSON.stringify({ version: 1, habits: next }));
  }

  return {
    habits,
    add(name: string) {
      const unused = HUES.find((hue) => habits.every((habit) => habit.hue !== hue));
      const hue = unused ?? HUES[habits.length % HUES.length];
      save([{ id: Math.random().toString(36).slice(2), name, hue, done: [] }, ...habits]);
    },
    toggle(habit: Habit, day: Day) {
      const done = habit.done.includes(day) ? habit.done.filter((other) => other !== day) : [...habit.done, day];
      save(habits.map((other) => (other.id === habit.id ? { ...other, done } : other)));
    },
    remove: (gone: Habit[]) => save(habits.filter((habit) => gone.every(({ id }) => id !== habit.id))),
    restore: (gone: Habit[]) => save([...gone, ...habits]),
  };
}

function load(): Habit[] {
  try {
    const stored = localStorage.getItem(KEY);
    return stored === null ? examples() : JSON.parse(stored).habits.filter(isHabit);
  } catch {
    return [];
  }
}

function isHabit(value: Partial<Habit> | null): value is Habit {
  return typeof value?.id === "string" && typeof value.name === "string" && Array.isArray(value.done);
}

/** Each pattern runs backwards from today, with an x for a day that was done. */
function examples(): Habit[] {
  const today = toDay(new Date());
  return [
    ["Morning walk", "xxxxxxxxxxxx.xxxx.xxxxx..xxxxxx.xxx.xxxx..xxx.xx.xxxx..xx.x..xx.x...x"],
    ["Ten pages of a book", "xxxx.xx.xxxxxxxx..xxx.xx.xxxx..x.xxx..xx.x.xx...xx..x...x..x"],
    ["Lights out by eleven", ".xx.x.xxx.xxxxx..xx.x.x..xxx...x.xx..x...x..x"],
  ].map(([name, pattern], index) => ({
    id: `example-${index}`,
    name,
    hue: HUES[index],
    done: [...pattern].flatMap((mark, ago) => (mark === "x" ? [daysBefore(today, ago)] : [])),
    example: true,
  }));
}
