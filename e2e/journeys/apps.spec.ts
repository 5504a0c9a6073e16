import { APP, appTitled } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { Builder } from "../support/builder";
import { say } from "../support/model";
import type { App } from "../support/server";
import { expect, test } from "../support/test";

const NAME = "<img src=x> Café";

test("apps are renamed, duplicated, found, binned and restored, in two tabs at once @slow", async ({
  builder,
  context,
  page,
  server,
}) => {
  const app = await server.newApp({ [APP]: appTitled("Original") });
  const other = new Builder(await context.newPage(), server);
  await other.open(app);
  await builder.signIn();
  // A tab in the background draws once a second, and each click waits for that.
  await page.bringToFront();
  const cards = page.getByRole("list", { name: "Your apps" }).getByRole("link");
  const dialog = page.getByRole("dialog");

  await builder.choose("App actions", "Rename");
  await dialog.getByLabel("Name").fill(NAME);
  await page.keyboard.press("Enter");
  await expect(other.page.getByRole("heading", { name: NAME })).toBeVisible();
  await builder.choose("App actions", "Duplicate");
  await dialog.getByRole("button", { name: "Duplicate" }).click();
  await builder.expectApp("Original");
  await page.getByRole("link", { name: "Your apps" }).click();
  await expect(cards).toHaveText([`${NAME} (copy)`, NAME]);
  await page.getByRole("searchbox").fill("COPY cafe");
  await expect(cards).toHaveText([`${NAME} (copy)`]);
  await page.getByRole("searchbox").clear();

  async function remove(position: number) {
    await builder.button("App actions").nth(position).click();
    await page.getByRole("menuitem", { name: "Delete" }).click();
    await builder.button("Delete app").click();
  }
  await remove(1);
  await expect(other.page.getByText("This app is not here")).toBeVisible();
  await builder.button("Bin (1)").click();
  await expect(page.getByRole("dialog", { name: "Bin" })).toBeVisible();
  await expectAccessible(page);
  await builder.button("Restore").click();
  await other.expectApp("Original");
  await page.keyboard.press("Escape");

  await remove(0);
  await builder.button("Bin (1)").click();
  await builder.button("Empty the bin").click();
  await page.getByRole("dialog", { name: "for good?" }).getByRole("button", { name: "Delete for good" }).click();
  await expect(dialog).toContainText("The bin is empty");
  await page.keyboard.press("Escape");
  await expect(cards).toHaveText([NAME]);
});

test("a draft keeps its files through a reload and a restart, and only a public one reaches the app @slow", async ({
  builder,
  context,
  model,
  page,
  server,
}) => {
  await builder.signIn();
  const png = await page.screenshot({ clip: { x: 0, y: 0, width: 200, height: 60 } });
  const attachments = page.getByRole("list", { name: "Attachments" }).getByRole("listitem");
  await builder.prompt.fill("a menu, from these");
  await page.locator("input[type=file]").setInputFiles({ name: "My Logo.png", mimeType: "image/png", buffer: png });
  await builder.choose("Private", "Public");
  await builder.prompt.evaluate((box) => {
    const holding = (file: File) => {
      const transfer = new DataTransfer();
      transfer.items.add(file);
      return transfer;
    };
    const options = { bubbles: true, cancelable: true };
    box.dispatchEvent(
      new ClipboardEvent("paste", { ...options, clipboardData: holding(new File(["cod,7\r\n"], "<b>.csv")) }),
    );
    document.body.dispatchEvent(
      new DragEvent("drop", { ...options, dataTransfer: holding(new File(["%PDF-1.7"], "menu.pdf")) }),
    );
  });
  await expect(attachments).toHaveCount(3);

  const other = new Builder(await context.newPage(), server);
  await other.signIn();
  await expect(other.page.getByRole("list", { name: "Attachments" }).getByRole("listitem")).toHaveCount(3);
  await page.reload();
  await expect(attachments.filter({ hasText: "<b>.csv" })).toContainText("Private");
  await expectAccessible(page);

  await server.restart("SIGKILL", async () => expect(page.getByText("Connection lost")).toBeVisible());
  await expect(page.getByText("Connected again")).toBeVisible();
  await model.queue(say("Got them."));
  await builder.button("Send").click();
  await builder.expectInChat("Got them.");
  await expect(other.prompt).toHaveValue("");
  await expect(other.page.getByRole("list", { name: "Attachments" })).toBeHidden();
  await expect(other.page.getByRole("link", { name: "Menu", exact: true })).toBeVisible();

  const [request] = await model.requests();
  expect(request).toContain("I added public/my-logo.png to the app. It is served at /my-logo.png. Image 1 shows it.");
  expect(request).toContain("> cod,7");
  const [app] = (await server.api<{ apps: [App] }>("GET", "/apps")).apps;
  expect(await server.previewText(app, "menu.pdf")).not.toContain("%PDF");
  const sent = page.getByRole("list", { name: "Attached files" }).getByRole("listitem");
  await expect(sent.filter({ hasText: "menu.pdf" })).toContainText("It is damaged");
  // The button fades in once the preview is up, and has too little contrast meanwhile.
  await expect(builder.button("Pick an element")).toBeEnabled();
  await expectAccessible(page);

  await test.step("another file of the same name replaces nothing", async () => {
    const buffer = Buffer.concat([png, Buffer.from("another")]);
    await page.locator("form input[type=file]").setInputFiles({ name: "my-logo.png", mimeType: "image/png", buffer });
    await builder.choose("Private", "Public");
    await builder.button("Ask").click();
    await builder.prompt.fill("this too");
    await builder.button("Send").click();
    await expect(page.getByText("Ask adds no file to the app")).toBeVisible();
    await builder.button("Ask").click();
    await model.queue(say("And that."));
    await builder.button("Send").click();
    await builder.expectInChat("And that.");
    expect(await server.previewText(app, "my-logo.png")).toMatch(/PNG.*IEND.{0,4}$/s);
    expect(await server.previewText(app, "my-logo-2.png")).toMatch(/another$/);
  });
});

test.describe("with a budget that a variable sets", () => {
  test.use({ settings: { TAKEBACK_TURN_BUDGET: "3" }, viewport: { width: 390, height: 760 } });

  test("settings and the theme are changed in the page, and kept @slow", async ({ builder, page, server }) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await builder.signIn();
    await expectAccessible(page);
    const light = await background();
    await builder.choose("Theme", "Dark");
    await page.getByRole("link", { name: "Settings" }).click();
    await expect(page.getByText("A flag, a variable or the config file sets this model")).toBeVisible();
    await expectAccessible(page);

    await page.getByRole("link", { name: "Budgets" }).click();
    await expect(page.getByLabel("Cost of a turn")).toBeDisabled();
    await expect(page.getByText("Fixed by --turn-budget")).toBeVisible();
    await page.getByLabel("Cost of a day").fill("2.5");
    await page.getByLabel("Steps in a turn").clear();
    await builder.button("Save").click();
    await expect(page.getByText("The budgets are saved")).toBeVisible();
    expect(await server.api("GET", "/usage")).toMatchObject({
      budget: { turn_cost: 3, day_cost: 2.5, turn_steps: null },
    });
    await expectAccessible(page);

    await page.getByRole("link", { name: "Agents" }).click();
    await page.getByRole("radio", { name: "OpenCode" }).click();
    await expect.poll(() => server.api("GET", "/agents")).toMatchObject({ default: "opencode" });
    await expectAccessible(page);

    await page.goto(server.origin);
    await expect(builder.button("Change agent")).toHaveText("OpenCode");
    expect(await background()).not.toBe(light);
    await expectAccessible(page);
    await page.emulateMedia({ colorScheme: "dark" });
    await builder.choose("Theme", "Light");
    expect(await background()).toBe(light);

    await builder.choose("Change agent", "Takeback");
    await builder.send("a timer");
    await expect(page.getByRole("heading", { name: "Timer" })).toBeVisible();
    expect(await server.api("GET", "/apps")).toMatchObject({ apps: [{ agent: "takeback" }] });
  });
});
