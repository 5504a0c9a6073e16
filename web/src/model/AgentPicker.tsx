import { useMutation, useQuery } from "@tanstack/react-query";
import { Bot, Check } from "lucide-react";
import { api, call, forApp } from "../api/client";
import { agentsQuery, refreshApp } from "../api/queries";
import { Button } from "../ui/Button";
import { Menu, MenuItem } from "../ui/Menu";
import { useWorkspace } from "../workspace/context";

export function AgentPicker() {
  const { app } = useWorkspace();
  const { data: agents = [], refetch } = useQuery(agentsQuery);
  const choose = useMutation({
    mutationFn: (agent: string) => call(api.PATCH("/api/v1/apps/{id}", { ...forApp(app.id), body: { agent } })),
    onSettled: () => refreshApp(app.id),
  });
  const current = agents.find(({ name }) => name === app.agent);

  const trigger = (
    <Button small look="ghost" icon={Bot} aria-label="Change agent" className="min-w-0 shrink!">
      <span className="truncate">{current?.label ?? app.agent}</span>
    </Button>
  );
  return (
    // Which agents can be used depends on the model, which may have changed since.
    <Menu trigger={trigger} align="start" onOpen={refetch}>
      {agents.map(({ name, label, unusable, package: download }) => (
        <MenuItem
          key={name}
          icon={name === app.agent ? Check : Bot}
          disabled={Boolean(unusable)}
          hint={unusable ?? (download ? "Installed when first used" : undefined)}
          onSelect={() => choose.mutate(name)}
        >
          {label}
        </MenuItem>
      ))}
    </Menu>
  );
}
