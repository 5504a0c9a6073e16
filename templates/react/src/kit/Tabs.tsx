import { Tabs as Radix } from "radix-ui";
import type { ReactNode } from "react";
import "./kit.css";

/** `<Tabs label="Bookings" tabs={[["Upcoming", <Upcoming />], ["Past", <Past />]]} />` */
export function Tabs({ label, tabs }: { label: string; tabs: [title: string, panel: ReactNode][] }) {
  return (
    <Radix.Root defaultValue="0" className="kit-tabs">
      <Radix.List aria-label={label}>
        {tabs.map(([title], place) => (
          <Radix.Trigger key={title} value={String(place)}>
            {title}
          </Radix.Trigger>
        ))}
      </Radix.List>
      {tabs.map(([title, panel], place) => (
        <Radix.Content key={title} value={String(place)}>
          {panel}
        </Radix.Content>
      ))}
    </Radix.Root>
  );
}
