import { Flame } from "lucide-react";
import type { Day } from "../lib/days";
import type { Habit } from "../lib/habits";
import { bestStreak, currentStreak } from "../lib/streaks";

export function StreakBadge({ habit, today }: { habit: Habit; today: Day }) {
  const current = currentStreak(habit, today);
  const best = bestStreak(habit);

  return (
    <p className="mt-0.5 flex flex-wrap items-center gap-x-2 text-sm text-muted">
      {current > 0 ? (
        <span className="flex items-center gap-1 rounded-full bg-flame/15 py-0.5 pr-2.5 pl-1.5 font-semibold text-ember">
          <Flame className="size-4 fill-flame text-flame" />
          {current}-day streak
        </span>
      ) : (
        <span className="py-0.5">Tick today to start a streak</span>
      )}
      {best > current && <span>Best {best}</span>}
    </p>
  );
}
