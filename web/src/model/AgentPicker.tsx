import { useMutation, useQuery } from "@tanstack/react-query";
import { Bot, Check } from "lucide-react";
import { api, call, forApp } from "../api/client";
import { agentsQuery } from "../api/queries";
import { refreshApp } from "../api/refresh";
import type { AgentInfo } from "../api/types";
import { Button } from "../ui/Button";
import { Menu, MenuItem } from "../ui/Menu";
import { useWorkspace } from "../workspace/context";

/** Changes the open app's agent. */
export function AgentPicker() {
  const { app } = useWorkspace();
  const choose = useMutation({
    mutationFn: (agent: string) => call(api.PATCH("/api/v1/apps/{id}", { ...forApp(app.id), body: { agent } })),
    onSettled: () => refreshApp(app.id),
  });
  return <AgentMenu chosen={app.agent} onChoose={choose.mutate} />;
}

/** Until one is `chosen`, it shows the agent that new apps get. */
export function AgentMenu({ chosen, onChoose }: { chosen?: string; onChoose(name: string): void }) {
  const { data, refetch } = useQuery(agentsQuery);
  const current = chosen ?? data?.default;

  const trigger = (
    <Button small look="ghost" icon={Bot} aria-label="Change agent" className="min-w-0 shrink!">
      <span className="truncate">{data?.agents.find(({ name }) => name === current)?.label ?? current}</span>
    </Button>
  );
  return (
    // Which agents can be used depends on the model, which may have changed since.
    <Menu trigger={trigger} align="start" onOpen={refetch}>
      {data?.agents.map((agent) => (
        <MenuItem
          key={agent.name}
          icon={agent.name === current ? Check : Bot}
          disabled={Boolean(agent.unusable)}
          hint={agentHint(agent)}
          onSelect={() => onChoose(agent.name)}
        >
          {agent.label}
        </MenuItem>
      ))}
    </Menu>
  );
}

export function agentHint(agent: AgentInfo): string | undefined {
  return agent.unusable ?? (agent.package ? "Installed when first used" : undefined);
}
