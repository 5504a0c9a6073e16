import { useMutation, useQuery } from "@tanstack/react-query";
import { Check, Plus } from "lucide-react";
import { api, call } from "../../api/client";
import { refresh } from "../../api/refresh";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { Pending } from "../../ui/Pending";
import { useWorkspace } from "../../workspace/context";
import { servicesQuery } from "./queries";

export function CatalogPanel() {
  const { id, running_turn } = useWorkspace().app;
  const { data, error } = useQuery(servicesQuery(id));
  const add = useMutation({
    mutationFn: (name: string) =>
      call(api.POST("/api/v1/apps/{id}/services/{name}", { params: { path: { id, name } } })),
    onSettled: () => refresh("operation", id),
  });
  if (!data) return <Pending error={error} />;
  return (
    <div className="mx-auto max-w-2xl space-y-4">
      <p className="text-muted">
        The agent adds these when you ask for something that needs one. If you add one here, tell the agent what to use
        it for. Undo takes it back.
      </p>
      <ul aria-label="Services" className="divide-y rounded-xl border">
        {data.services.map(({ name, description, added }) => (
          <li key={name} className="flex min-h-14 items-center gap-3 px-3 py-2">
            <div className="min-w-0 flex-1">
              <p className="font-medium capitalize">{name === "ai" ? "AI" : name}</p>
              <p className="text-xs text-muted">{description}</p>
            </div>
            {added ? (
              <Badge accent>
                <Check />
                Added
              </Badge>
            ) : (
              <Button
                small
                icon={Plus}
                aria-label={`Add ${name}`}
                busy={add.isPending && add.variables === name}
                disabled={add.isPending || Boolean(running_turn)}
                onClick={() => add.mutate(name)}
              >
                Add
              </Button>
            )}
          </li>
        ))}
      </ul>
    </div>
  );
}
