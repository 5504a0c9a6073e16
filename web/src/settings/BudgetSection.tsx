import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../api/client";
import { spendingQuery } from "../api/queries";
import { queryClient } from "../api/queryClient";
import type { Budget } from "../api/types";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Pending } from "../ui/Pending";
import { toast } from "../ui/toast";
import { describeUsage } from "../usage/amounts";
import { limits } from "../usage/limits";

export function BudgetSection() {
  const { data, error } = useQuery(spendingQuery);
  const [typed, setTyped] = useState<Partial<Record<keyof Budget, string>>>({});
  if (!data) return <Pending error={error} />;

  async function save(body: Budget) {
    queryClient.setQueryData(spendingQuery.queryKey, await call(api.PUT("/api/v1/budget", { body })));
    setTyped({});
    toast({ tone: "info", title: "The budgets are saved." });
  }

  const changed = Object.fromEntries(Object.entries(typed).map(([key, text]) => [key, text ? Number(text) : null]));
  return (
    <Form action="Save" onSubmit={() => save({ ...data.budget, ...changed })}>
      <p className="rounded-xl bg-well p-3">
        Used today (UTC): <span className="font-semibold">{describeUsage(data.today)}</span>
      </p>
      <div className="grid gap-4 sm:grid-cols-2">
        {limits.map(({ key, label, flag, unit }) => {
          const isFixed = data.fixed.includes(key);
          const step = unit === "dollars" ? 0.01 : 1;
          return (
            <Field
              key={key}
              label={label}
              type="number"
              min={step}
              max={Number.MAX_SAFE_INTEGER}
              step={step}
              placeholder="No limit"
              disabled={isFixed}
              value={typed[key] ?? data.budget[key] ?? ""}
              onValue={(text) => setTyped({ ...typed, [key]: text })}
              hint={isFixed ? `Fixed by ${flag}, its variable or the config file.` : `In ${unit}.`}
            />
          );
        })}
      </div>
      <p className="text-xs text-muted">
        A cost counts only where the model's price is known. Elsewhere, limit the tokens.
      </p>
    </Form>
  );
}
