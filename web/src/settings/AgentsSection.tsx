import { useMutation, useQuery } from "@tanstack/react-query";
import { api, call } from "../api/client";
import { agentsQuery } from "../api/queries";
import { queryClient } from "../api/queryClient";
import { agentHint } from "../model/AgentPicker";
import { Pending } from "../ui/Pending";

export function AgentsSection() {
  const { data, error } = useQuery(agentsQuery);
  const choose = useMutation({
    mutationFn: (name: string) => call(api.PUT("/api/v1/agents/default", { body: { name } })),
    onSuccess: (agents) => queryClient.setQueryData(agentsQuery.queryKey, agents),
    scope: { id: "default agent" },
  });
  if (!data) return <Pending error={error} />;
  const chosen = choose.isPending ? choose.variables : data.default;
  return (
    <>
      <fieldset className="space-y-2">
        <legend className="font-medium">New apps use</legend>
        {data.agents.map((agent) => (
          <label
            key={agent.name}
            className="flex gap-3 rounded-xl border p-3 has-checked:border-accent has-checked:bg-accent-soft has-enabled:cursor-pointer"
          >
            <input
              type="radio"
              name="agent"
              checked={agent.name === chosen}
              disabled={Boolean(agent.unusable)}
              onChange={() => choose.mutate(agent.name)}
              className="mt-0.75 size-4 shrink-0 accent-accent"
            />
            <span className="min-w-0 wrap-anywhere">
              <span className="block font-medium">{agent.label}</span>
              <span className="block text-xs text-muted">{agentHint(agent) ?? "Ready to use"}</span>
            </span>
          </label>
        ))}
      </fieldset>
      <p className="text-xs text-muted">
        An agent is a program to run, so you add your own in the server's config file, as an <code>[agents.NAME]</code>{" "}
        table.
      </p>
    </>
  );
}
