import { useState } from "react";
import { count } from "../lib/format";
import type { SiteVisits } from "./queries";

type Day = SiteVisits["days"][number];

const dates = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", timeZone: "UTC" });
const dateOf = ({ day }: Day) => dates.format(new Date(day));
const describe = (day: Day) => `${dateOf(day)}: ${count(day.visitors, "visitor")}, ${count(day.views, "page view")}`;

/** A bar of views for each day, with its visitors in front. The caption gives the numbers of the bar pointed at. */
export function VisitsChart({ days }: { days: Day[] }) {
  const [pointedAt, setPointedAt] = useState<string>();
  const [first, last] = [days[0], days.at(-1)];
  if (!first || !last) return null;
  const most = Math.max(1, ...days.map((day) => day.views));
  const height = (number: number) => ({ height: `${(100 * number) / most}%` });
  return (
    <figure className="space-y-1">
      <ol aria-label="Visits by day" className="flex h-28 gap-px border-b">
        {days.map((day) => (
          <li key={day.day} className="relative flex-1 hover:bg-well" onPointerEnter={() => setPointedAt(day.day)}>
            <span className="sr-only">{describe(day)}</span>
            <div className="absolute inset-x-0 bottom-0 rounded-t-sm bg-accent/30" style={height(day.views)} />
            <div className="absolute inset-x-0 bottom-0 rounded-t-sm bg-accent" style={height(day.visitors)} />
          </li>
        ))}
      </ol>
      <figcaption className="flex justify-between text-xs text-muted">
        <span>{dateOf(first)}</span>
        <span>{describe(days.find(({ day }) => day === pointedAt) ?? last)}</span>
      </figcaption>
    </figure>
  );
}
