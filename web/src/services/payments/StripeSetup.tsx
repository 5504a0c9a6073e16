import type { components } from "../../api/schema.gen";
import { Callout } from "../../ui/Callout";
import { Copyable } from "../../ui/Copyable";
import { Disclosure } from "../../ui/Disclosure";
import { Section } from "../../ui/Section";
import { useWorkspace } from "../../workspace/context";
import { SecretForm } from "../secrets/SecretForm";

const EVENTS = [
  "checkout.session.completed",
  "checkout.session.async_payment_succeeded",
  "checkout.session.async_payment_failed",
  "checkout.session.expired",
  "charge.refunded",
  "invoice.paid",
  "customer.subscription.updated",
  "customer.subscription.deleted",
];

/** Says who takes the money now, and asks for the next thing that is missing. */
export function StripeSetup({ state, onSaved }: { state: components["schemas"]["Payments"]; onSaved(): void }) {
  const { isPublishedCopy } = useWorkspace();
  const { mode, has_webhook_secret, webhook_url } = state;
  const keyForm = <SecretForm name="STRIPE_SECRET_KEY" onSaved={onSaved} />;
  if (mode === "pretend") {
    return (
      <Callout tone="info">
        The preview uses a test checkout, where no money moves. The published app needs your Stripe key.
        <Disclosure summary="Try Stripe in the preview" className="font-medium">
          <p className="py-2">Paste a secret key that begins with sk_test_, from API keys in Stripe's dashboard.</p>
          {keyForm}
        </Disclosure>
      </Callout>
    );
  }
  if (!mode) {
    return (
      <Section
        title="Connect Stripe"
        hint="Visitors can't pay yet. In Stripe's dashboard, open API keys, and paste the secret key here."
      >
        {keyForm}
      </Section>
    );
  }
  return (
    <>
      <Callout tone={(mode === "live") === Boolean(isPublishedCopy) ? "info" : "warn"}>
        {mode === "live"
          ? `Stripe takes real money${isPublishedCopy ? "" : ", even in the preview"}. No undo gives it back.`
          : "Stripe has a test key, so no money moves. For real payments, replace it under Secrets."}
      </Callout>
      {isPublishedCopy && !has_webhook_secret && (
        <Section
          title="Let Stripe tell the app"
          hint="Until then, the app learns of a payment only if the payer comes back to it."
        >
          <p>In Stripe's dashboard, add a webhook with this address and these events. Then paste its signing secret.</p>
          <Copyable text={webhook_url} what="webhook's address" />
          <ul className="font-mono text-xs wrap-anywhere">
            {EVENTS.map((event) => (
              <li key={event}>{event}</li>
            ))}
          </ul>
          <SecretForm name="STRIPE_WEBHOOK_SECRET" onSaved={onSaved} />
        </Section>
      )}
    </>
  );
}
