import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "../ui/Button";
import { Pending } from "../ui/Pending";
import { Section } from "../ui/Section";
import { useWorkspace } from "../workspace/context";
import { type SiteVisits, visitsQuery } from "./queries";
import { VisitsChart } from "./VisitsChart";

const PERIODS = [7, 30, 90];

export function Visits() {
  const [days, setDays] = useState(30);
  const { data, error } = useQuery({ ...visitsQuery(useWorkspace().app.id, days), placeholderData: keepPreviousData });
  return (
    <Section title="Visits" hint="Days are in UTC. Somebody who comes on two days counts as two visitors.">
      <div className="flex gap-1">
        {PERIODS.map((period) => (
          <Button key={period} small look="ghost" aria-pressed={period === days} onClick={() => setDays(period)}>
            {period} days
          </Button>
        ))}
      </div>
      {data ? <Figures visits={data} /> : <Pending error={error} />}
    </Section>
  );
}

function Figures({ visits: { days, pages, referrers } }: { visits: SiteVisits }) {
  const total = (field: "views" | "visitors") => days.reduce((sum, day) => sum + day[field], 0);
  if (total("views") === 0) return <p className="text-muted">No visits in these days. Share the app's address.</p>;
  return (
    <>
      <dl className="flex gap-8">
        <Total name="Visitors" value={total("visitors")} />
        <Total name="Page views" value={total("views")} />
      </dl>
      <VisitsChart days={days} />
      <div className="grid items-start gap-x-8 gap-y-4 sm:grid-cols-2">
        <Ranking title="Top pages" counts={pages} />
        {referrers.length > 0 && <Ranking title="Came from" counts={referrers} />}
      </div>
    </>
  );
}

function Total({ name, value }: { name: string; value: number }) {
  return (
    <div>
      <dt className="text-xs text-muted">{name}</dt>
      <dd className="text-lg font-semibold tabular-nums">{value.toLocaleString()}</dd>
    </div>
  );
}

/** The names are never links, since anybody can put one here. */
function Ranking({ title, counts }: { title: string; counts: SiteVisits["pages"] }) {
  return (
    <table aria-label={title} className="w-full table-fixed">
      <thead className="text-xs text-muted">
        <tr>
          <th className="pb-1 text-left font-medium">{title}</th>
          <th className="w-20 pb-1 text-right font-medium">Views</th>
        </tr>
      </thead>
      <tbody>
        {counts.map(({ name, views }) => (
          <tr key={name} className="border-t">
            <td title={name} className="truncate py-1">
              {name}
            </td>
            <td className="text-right tabular-nums">{views.toLocaleString()}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
