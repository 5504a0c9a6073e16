import { useMutation, useQuery } from "@tanstack/react-query";
import { CreditCard } from "lucide-react";
import { use } from "react";
import { api, call } from "../../api/client";
import { routeQuery } from "../../api/routeQuery";
import type { components } from "../../api/schema.gen";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { ConfirmButton } from "../../ui/ConfirmButton";
import { Empty } from "../../ui/Empty";
import { Pending } from "../../ui/Pending";
import { TimeAgo } from "../../ui/TimeAgo";
import { useWorkspace } from "../../workspace/context";
import { PanelShownContext } from "../../workspace/panel";
import { StripeSetup } from "./StripeSetup";

type Payment = components["schemas"]["Payment"];

const statuses: Record<Payment["status"], string> = {
  open: "Not paid yet",
  pending: "On its way",
  paid: "Paid",
  refunded: "Refunded",
};

export function PaymentsPanel() {
  const { id } = useWorkspace().app;
  // Reading it wakes the app, so it is read only as it comes into view.
  const { data, error, refetch } = useQuery({
    ...routeQuery("/api/v1/apps/{id}/payments", { path: { id } }),
    meta: { service: "payments" },
    enabled: use(PanelShownContext),
    staleTime: 0,
    refetchOnWindowFocus: false,
  });
  if (!data) return <Pending error={error} />;
  return (
    <div className="mx-auto max-w-2xl space-y-4">
      <StripeSetup state={data} onSaved={refetch} />
      {data.payments.length === 0 && (
        <Empty icon={CreditCard} title="No payments yet">
          Each one appears here, and can be refunded.
        </Empty>
      )}
      <ul aria-label="Payments" className="divide-y rounded-xl border empty:hidden">
        {data.payments.map((payment) => (
          <PaymentRow key={payment.id} payment={payment} onChanged={refetch} />
        ))}
      </ul>
    </div>
  );
}

function PaymentRow({ payment, onChanged }: { payment: Payment; onChanged(): Promise<unknown> }) {
  const { description, amount, refunded, email, status, mode, created_at, renews_at } = payment;
  const params = { path: { id: useWorkspace().app.id, payment: payment.id } };
  const act = (action: "refund" | "cancel" | "check") =>
    call(api.POST("/api/v1/apps/{id}/payments/{payment}", { params, body: { action } })).then(onChanged);
  const check = useMutation({ mutationFn: () => act("check") });
  const facts = [
    email,
    mode !== "live" && "a test",
    status === "paid" && refunded && `${refunded} refunded`,
    renews_at && `renews on ${new Date(renews_at).toLocaleDateString()}`,
  ];
  return (
    <li className="flex flex-wrap items-center gap-2 px-3 py-2">
      <div className="min-w-0 flex-1 basis-52 wrap-anywhere">
        <p className="font-medium">
          {amount} · {description}
        </p>
        <p className="text-xs text-muted">
          <TimeAgo time={created_at} />
          {facts.map((fact) => fact && ` · ${fact}`)}
        </p>
      </div>
      <Badge accent={status === "paid"}>{statuses[status]}</Badge>
      {(status === "open" || status === "pending") && mode !== "pretend" && (
        <Button small busy={check.isPending} onClick={() => check.mutate()}>
          Ask Stripe
        </Button>
      )}
      {renews_at && (
        <ConfirmButton
          small
          question={{
            title: "Stop renewing this subscription?",
            description: "It runs to the end of what has been paid.",
            action: "Stop renewing",
            onConfirm: () => act("cancel"),
          }}
        >
          Stop renewing
        </ConfirmButton>
      )}
      {status === "paid" && (
        <ConfirmButton
          small
          question={{
            title: refunded ? "Refund the rest?" : `Refund ${amount}?`,
            description:
              mode === "live"
                ? "The money goes back to the payer. No undo takes that back."
                : "It was a test, so no money moves.",
            action: "Refund",
            onConfirm: () => act("refund"),
          }}
        >
          Refund
        </ConfirmButton>
      )}
    </li>
  );
}
