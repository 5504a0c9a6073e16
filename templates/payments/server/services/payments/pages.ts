// The two pages that only a preview has: the test checkout, and the way from its frame to Stripe.
import { html } from "hono/html";
import type { Payment } from "../../../src/db/payments";
import { formatMoney } from "../../../src/kit/money";

type Html = ReturnType<typeof html>;

const page = (title: string, notice: string, { description, amount, currency, every }: Payment, controls: Html) =>
  html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title}</title>
  <link rel="icon" href="data:,">
  <style>
    body { margin: 0; font: 16px/1.5 system-ui, sans-serif; color: #1c1917; background: #fff; }
    main { max-width: 24rem; margin: 0 auto; padding: 3rem 1.25rem; overflow-wrap: anywhere; }
    h1 { margin: 0; font-size: 1.125rem; }
    header { padding: 0.75rem 1rem; border: 2px dashed #b45309; border-radius: 0.75rem; background: #fef3c7; }
    header p { margin: 0; }
    strong { display: block; font-size: 2rem; }
    a, button { display: block; box-sizing: border-box; width: 100%; margin-top: 0.5rem; padding: 0.75rem; border: 0;
      border-radius: 0.5rem; font: inherit; font-weight: 600; text-align: center; text-decoration: none; color: inherit; }
    .pay { color: #fff; background: #1c1917; cursor: pointer; }
  </style>
</head>
<body>
  <main>
    <header><h1>${title}</h1><p>${notice}</p></header>
    <p>${description} <strong>${formatMoney(amount, currency)}${every ? ` a ${every}` : ""}</strong></p>
    ${controls}
    <a href="return">Back to the app</a>
  </main>
</body>
</html>`;

export const testCheckout = (payment: Payment) =>
  page(
    "Test checkout",
    "No money moves. The published app uses Stripe in place of this page.",
    payment,
    html`<form method="post"><button class="pay">Pay</button></form>`,
  );

/** Stripe's checkout refuses to show in a frame. */
export const linkToStripe = (payment: Payment, url: string) =>
  page(
    "Pay at Stripe",
    payment.mode === "live"
      ? "This charges real money, even in the preview."
      : "Use the test card 4242 4242 4242 4242.",
    payment,
    html`<a class="pay" href="${url}" target="_blank" rel="noreferrer">Open Stripe in a new tab</a>`,
  );
