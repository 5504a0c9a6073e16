import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import type { DaySpend, Usage } from "../api/types";
import { accountsQuery } from "../people/queries";
import { ErrorCallout } from "../ui/Callout";
import { describeUsage, sumUsage, totalTokens } from "./amounts";

const shortDay = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const dayName = (day: string) => shortDay.format(new Date(day));

/** A bar for each day: of its cost, or of its tokens if no price is known. */
export function SpendByDay({ days }: { days: DaySpend[] }) {
  const total = sumUsage(days.map(({ used }) => used));
  const amount = (used: Usage) => (total.cost ? (used.cost ?? 0) : totalTokens(used));
  const most = Math.max(...days.map(({ used }) => amount(used))) || 1;
  return (
    <div className="space-y-1">
      <p>
        <span className="font-semibold">{describeUsage(total)}</span>{" "}
        <span className="text-muted">in {days.length} days</span>
      </p>
      <ol aria-label="Use by day" className="flex h-24 gap-0.5 sm:gap-1">
        {days.map(({ day, used }) => {
          const words = `${dayName(day)}: ${describeUsage(used)}`;
          return (
            <li key={day} title={words} className="relative flex flex-1 items-end rounded-sm hover:bg-well">
              <span className="sr-only">{words}</span>
              <span
                className={clsx("min-h-0.5 w-full rounded-sm", amount(used) > 0 ? "bg-accent" : "bg-line")}
                style={{ height: `${(amount(used) / most) * 100}%` }}
              />
            </li>
          );
        })}
      </ol>
      <p aria-hidden className="flex justify-between text-xs text-muted">
        <span>{days[0] && dayName(days[0].day)}</span>
        <span>Today</span>
      </p>
    </div>
  );
}

/** Whose apps have used a model today, the costliest first. */
export function SpendByUser() {
  const { data: users = [], error } = useQuery(accountsQuery);
  const spenders = users
    .map(({ id, name, used }) => ({ id, name, today: used.today }))
    .filter(({ today }) => today.requests > 0)
    .sort(({ today: a }, { today: b }) => (b.cost ?? 0) - (a.cost ?? 0) || totalTokens(b) - totalTokens(a));
  if (spenders.length === 0) return <ErrorCallout>{error?.message}</ErrorCallout>;
  return (
    <div>
      <h4 className="text-xs text-muted">Today, by user</h4>
      <dl className="divide-y">
        {spenders.map(({ id, name, today }) => (
          <div key={id} className="flex justify-between gap-3 py-1.5">
            <dt className="truncate">{name}</dt>
            <dd className="shrink-0 font-medium">{describeUsage(today)}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
