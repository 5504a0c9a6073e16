import { expectAccessible } from "../support/axe";
import { expect, test } from "../support/test";

const ROUTES = `import { Hono } from "hono";
import { sell } from "./services/payments/sell";
const mug = sell("mug");
const order = { reference: "blue", description: "A blue mug", amount: 1500, currency: "eur" };
export default new Hono().basePath("/api").post("/buy", async (c) => c.json(await mug.checkout(c, order)));`;

const PAGE = `import { send } from "./kit/api";
import { Form } from "./kit/Form";
export default function App() {
  return (
    <main>
      <h1>Mugs {new URLSearchParams(location.search).get("payment")}</h1>
      <Form action="Buy" onSubmit={async () => location.assign(await send<string>("POST", "/api/buy"))}>{null}</Form>
    </main>
  );
}`;

test("a payment is tried and refunded in the preview, and the published app asks for Stripe @slow", async ({
  browser,
  builder,
  page,
  server,
}) => {
  test.slow();
  const app = await server.newApp();
  const { preview } = builder;
  const section = (name: string) => page.getByRole("tab", { name, exact: true }).click();
  await server.api("POST", `/apps/${app.id}/services/payments`);
  await server.writeFile(app, "server/api.ts", ROUTES);
  await server.writeFile(app, "src/App.tsx", PAGE);
  await builder.open(app);
  await preview.getByRole("button", { name: "Buy" }).click();
  await expect(preview.getByRole("heading", { name: "Test checkout" })).toBeVisible();
  await preview.getByRole("link", { name: "Back to the app" }).click();
  await builder.expectApp("Mugs unpaid");
  await preview.getByRole("button", { name: "Buy" }).click();
  await preview.getByRole("button", { name: "Pay" }).click();
  await builder.expectApp("Mugs paid");

  await section("Data");
  await section("Payments");
  const payments = page.getByRole("list", { name: "Payments" });
  await expect(payments.getByRole("listitem")).toHaveText([/€15.00 · A blue mug.*a test.*Paid/]);
  await expectAccessible(page);
  await builder.button("Refund").click();
  await page.getByRole("dialog").getByRole("button", { name: "Refund" }).click();
  await expect(payments).toContainText("Refunded");

  const { url } = await server.api<{ url: string }>("POST", `/apps/${app.id}/publish`);
  const phone = await browser.newPage({ viewport: { width: 390, height: 844 } });
  await phone.goto(url);
  await phone.getByRole("button", { name: "Buy" }).click();
  await expect(phone.getByRole("alert")).toContainText("can't take payments yet");

  await builder.button("Live data").click();
  await section("Payments");
  await page.getByLabel("Value of STRIPE_SECRET_KEY").fill("sk_test_dummy");
  await builder.button("Save secret").click();
  await expect(page.getByText("Stripe has a test key")).toBeVisible();
  await expect(page.getByRole("region", { name: "Let Stripe tell the app" })).toContainText(
    new URL("/api/payments/webhook", url).href,
  );
  await expectAccessible(page);
});
