import { APP } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { expect, test } from "../support/test";

const ROUTED = `export default function App() {
  function visit() {
    history.pushState(null, "", "/café?tab=2");
    console.warn("Saved %s", "<b>it</b>", { id: crypto.randomUUID() });
    throw new Error("Lost the way");
  }
  return (
    <main>
      <h1>{decodeURI(location.pathname)}</h1>
      <p>Welcome</p>
      <button type="button" onClick={visit}>Visit</button>
    </main>
  );
}
`;

test("the preview has a path, widths and logs @slow", async ({ builder, page, server }) => {
  const app = await server.newApp({ [APP]: ROUTED });
  await builder.open(app);
  const path = page.getByRole("textbox", { name: "Path" });

  await builder.preview.getByText("Visit").click();
  await expect(path).toHaveValue("/café?tab=2");
  await expect(page.getByRole("link", { name: "Open in a new tab" })).toHaveAttribute(
    "href",
    `${app.preview_url}caf%C3%A9?tab=2`,
  );
  await builder.button("Console 1 error").click();
  await expect(page.getByRole("log", { name: "Console" })).toContainText(/Saved <b>it<\/b> \{id: ".*Lost the way/);
  await expectAccessible(page);
  await builder.button("Server log").click();
  await expect(page.getByRole("log", { name: "Server log" })).toContainText("Vite is ready");

  await builder.button("Reload the app").click();
  await builder.expectApp("/café");
  await path.fill("about");
  await path.press("Enter");
  await builder.expectApp("/about");

  const loads = builder.previewLoads;
  for (const [name, width] of Object.entries({ Phone: 390, Tablet: 820, Desktop: 1280 })) {
    await builder.choose("Screen width", name);
    await expect.poll(() => builder.preview.locator("body").evaluate(() => innerWidth)).toBe(width);
    await expect(page.getByTitle("Preview", { exact: true })).toBeInViewport({ ratio: 0.99 });
  }
  expect(builder.previewLoads).toBe(loads);

  await builder.button("Open on your phone").click();
  await expect(page.getByRole("dialog")).toContainText(/works only on the machine.*Let other devices in/s);
  await expect(page.getByRole("img", { name: "QR code" })).toBeHidden();
});

test.describe("under a domain, which is no secure context", () => {
  test.use({ settings: { TAKEBACK_DOMAIN: "takeback.test" } });

  test("the app runs and is edited, and its images carry no right to the API @slow", async ({
    builder,
    page,
    server,
  }) => {
    const app = await server.newApp({ [APP]: ROUTED });
    await builder.open(app);
    expect(await page.evaluate(() => isSecureContext)).toBe(false);
    await builder.preview.getByText("Visit").click();
    await builder.button("Console").click();
    await expect(page.getByRole("log", { name: "Console" })).toContainText(/id: "[\da-f]{8}-[\da-f]{4}-4/);

    await builder.button("Pick an element").click();
    await expect(page.getByText("Pick what you want to change")).toBeVisible();
    await builder.preview.getByText("Welcome").click();
    await page.getByRole("textbox", { name: "Text", exact: true }).fill("Hello");
    await builder.button("Save text").click();
    await expect(builder.preview.getByText("Hello")).toBeVisible();

    const url = `${server.origin}/api/v1/apps?from=preview`;
    const answer = page.context().waitForEvent("response", (response) => response.url() === url);
    await builder.preview.locator("body").evaluate((_, url) => void open(url), url);
    expect((await answer).status()).toBe(403);

    await builder.button("Open on your phone").click();
    await expect(page.getByRole("dialog")).toContainText("works only on the machine");
    await page.keyboard.press("Escape");
    // A test's server stays on loopback, so only this one answer is made up.
    await page.route("**/reach", (route) =>
      route.fulfill({ json: { builder_url: server.origin, has_domain: true, on_network: true } }),
    );
    await builder.button("Open on your phone").click();
    await expect(page.getByRole("img", { name: "QR code" })).toBeVisible();
    await expect(page.getByRole("dialog")).toContainText(app.preview_url);
    await expectAccessible(page);
  });
});
