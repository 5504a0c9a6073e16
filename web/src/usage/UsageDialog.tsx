import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { appUsageQuery, spendingQuery } from "../api/queries";
import type { Budget, Usage } from "../api/types";
import { count } from "../lib/format";
import { useIsOwner, useMe } from "../people/me";
import { QuotaMeters } from "../people/QuotaViews";
import { accountQuery } from "../people/queries";
import { ErrorCallout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { describeUsage, tokens } from "./amounts";
import { limits } from "./limits";

export default function UsageDialog({ onClose }: { onClose(): void }) {
  const {
    app: { id },
    access,
  } = useWorkspace();
  const isOwner = useIsOwner();
  const app = useQuery(appUsageQuery(id));
  const spending = useQuery(spendingQuery);
  const error = app.error ?? spending.error;
  return (
    <Dialog
      title="Usage and budgets"
      description="Costs are shown where the model's price is known. Undo and redo use no model."
      onClose={onClose}
    >
      <ErrorCallout>{error?.message}</ErrorCallout>
      {app.data && spending.data ? (
        <>
          <div className="grid gap-2 sm:grid-cols-2">
            <Total title="This app" usage={app.data} />
            <Total title={`${isOwner ? "All" : "Your"} apps today (UTC)`} usage={spending.data.today} />
          </div>
          {access === "own" ? (
            !isOwner && <OwnQuota />
          ) : (
            <p className="text-muted">What this app uses counts against its maker's quota.</p>
          )}
          <Limits budget={spending.data.budget} />
        </>
      ) : (
        !error && <Loading>Adding it up…</Loading>
      )}
    </Dialog>
  );
}

function Total({ title, usage }: { title: string; usage: Usage }) {
  return (
    <section className="rounded-xl bg-well p-3">
      <h3 className="text-xs text-muted">{title}</h3>
      <p className="font-semibold">{describeUsage(usage)}</p>
      <p className="text-xs text-muted">
        {count(usage.requests, "request")}
        {usage.cached_tokens > 0 && `, ${tokens(usage.cached_tokens)} cached`}
      </p>
    </section>
  );
}

function OwnQuota() {
  const account = useQuery(accountQuery(useMe().id)).data;
  if (!account) return null;
  return (
    <section className="space-y-1">
      <h3 className="font-semibold">Your quota</h3>
      <QuotaMeters account={account} />
    </section>
  );
}

function Limits({ budget }: { budget: Budget }) {
  const isOwner = useIsOwner();
  return (
    <section className="space-y-1">
      <h3 className="font-semibold">Budgets</h3>
      <p className="text-xs text-muted">
        A turn ends when it reaches one.{" "}
        {isOwner ? (
          <Link href="/settings/budgets" className="link">
            Change them in Settings
          </Link>
        ) : (
          "The server's owner sets them, and a day's are shared by everybody."
        )}
      </p>
      <dl className="divide-y">
        {limits.map(({ key, label, format }) => {
          const limit = budget[key];
          return (
            <div key={key} className="flex justify-between gap-3 py-1.5">
              <dt>{label}</dt>
              <dd className="shrink-0 font-medium">{typeof limit === "number" ? format(limit) : "No limit"}</dd>
            </div>
          );
        })}
      </dl>
    </section>
  );
}
