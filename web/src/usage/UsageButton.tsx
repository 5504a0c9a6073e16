import { useQuery } from "@tanstack/react-query";
import { lazy, useState } from "react";
import { appUsageQuery } from "../api/queries";
import { Button } from "../ui/Button";
import { LazyOverlay } from "../ui/Lazy";
import { useWorkspace } from "../workspace/context";
import { dollars, tokens, totalTokens } from "./amounts";

const UsageDialog = lazy(() => import("./UsageDialog"));

/** What the app has used so far. */
export function UsageButton() {
  const usage = useQuery(appUsageQuery(useWorkspace().app.id)).data;
  const [open, setOpen] = useState(false);
  if (!usage?.requests) return null;
  return (
    <>
      <Button small look="ghost" title="Usage and budgets" onClick={() => setOpen(true)}>
        {typeof usage.cost === "number" ? dollars(usage.cost) : tokens(totalTokens(usage))}
      </Button>
      <LazyOverlay>{open && <UsageDialog onClose={() => setOpen(false)} />}</LazyOverlay>
    </>
  );
}
