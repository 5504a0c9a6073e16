import { Tabs } from "radix-ui";
import { setUrlParameters, useUrlParameter } from "../lib/urlParameters";
import { DataSourceSwitch } from "../publish/DataSourceSwitch";
import type { DataSection } from "../services/service";
import { useServices } from "../services/useServices";
import { useWorkspace } from "../workspace/context";
import { sectionsWith } from "./sections";

export default function DataTab() {
  return (
    <DataSourceSwitch>
      <Sections all={sectionsWith(useServices())} />
    </DataSourceSwitch>
  );
}

/** What the app has stored, one section at a time. Only the section in view is mounted. */
function Sections({ all }: { all: DataSection[] }) {
  const side = useWorkspace().isPublishedCopy ? "published" : "preview";
  const sections = all.filter(({ only = side }) => only === side);
  const asked = useUrlParameter("section");
  const shown = sections.find(({ name }) => name.toLowerCase() === asked) ?? sections[0];
  return (
    <Tabs.Root
      value={shown?.name}
      onValueChange={(name) => setUrlParameters({ section: name.toLowerCase() }, { replace: true })}
      className="flex min-h-0 min-w-0 flex-1 flex-col bg-card"
    >
      <Tabs.List
        aria-label="Kinds of data"
        className="flex shrink-0 gap-1 overflow-x-auto border-b px-2 py-1.5 lg:flex-wrap"
      >
        {sections.map(({ name, Icon }) => (
          <Tabs.Trigger
            key={name}
            value={name}
            className="flex h-8 shrink-0 items-center gap-1.5 rounded-lg px-2.5 font-medium text-muted -outline-offset-2 transition hover:text-ink data-[state=active]:bg-well data-[state=active]:text-ink pointer-coarse:h-9"
          >
            <Icon />
            {name}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      {sections.map(({ name, Panel }) => (
        <Tabs.Content key={name} value={name} className="min-h-0 flex-1 overflow-y-auto p-4 -outline-offset-2">
          <Panel />
        </Tabs.Content>
      ))}
    </Tabs.Root>
  );
}
