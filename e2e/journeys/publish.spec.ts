import { APP, appTitled } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { expect, test } from "../support/test";

test("an app is published behind a password, updated, and taken back to its first release", async ({
  browser,
  builder,
  page,
  server,
}) => {
  test.slow();
  const app = await server.newApp({ [APP]: appTitled("First") });
  await builder.open(app);
  const dialog = page.getByRole("dialog", { name: "Publish" });
  const releases = dialog.getByRole("list", { name: "Releases" }).getByRole("listitem");
  const afterBuild = { timeout: 120_000 };

  await builder.button("Publish").click();
  await expect(dialog.getByLabel("Address")).toHaveValue("new-app");
  await dialog.getByLabel("Address").fill("Corner Shop");
  await dialog.getByLabel("Ask visitors for a password").check();
  await dialog.getByLabel("Password", { exact: true }).fill("open sesame");
  await page.keyboard.press("Enter");
  const link = dialog.getByRole("link", { name: "corner-shop.takeback.localhost" });
  await expect(link).toBeVisible(afterBuild);
  await expectAccessible(page);

  const visitor = await (await browser.newContext()).newPage();
  const heading = visitor.getByRole("heading", { level: 1 });
  await visitor.goto(`${await link.getAttribute("href")}orders/7`);
  await expectAccessible(visitor);
  await visitor.getByLabel("Password").fill("open sesame");
  await visitor.keyboard.press("Enter");
  await expect(heading).toHaveText("First");
  await expect(visitor).toHaveURL(/\/orders\/7$/);

  const devtools = await visitor.context().newCDPSession(visitor);
  const { errors, manifest } = await devtools.send("Page.getAppManifest");
  expect([errors, manifest.name]).toEqual([[], "New app"]);
  const iconWidth = await visitor.evaluate(async (url) => {
    return (await createImageBitmap(await (await fetch(url)).blob())).width;
  }, manifest.icons?.at(-1)?.url ?? "");
  expect(iconWidth).toBe(512);

  await server.writeFile(app, APP, "export default <");
  await builder.button("Publish version 2").click();
  await expect(dialog.getByRole("alert")).toContainText(APP, afterBuild);
  await server.writeFile(app, APP, appTitled("Second"));
  await builder.button("Publish version 3").click();
  await expect(releases.filter({ hasText: "Release 2" }).getByText("Live", { exact: true })).toBeVisible(afterBuild);
  await visitor.reload();
  await expect(heading).toHaveText("Second");

  await builder.button("Make live: release 1").click();
  await expect(builder.button("Make live: release 2")).toBeEnabled();
  await visitor.reload();
  await expect(heading).toHaveText("First");

  await builder.button("Take offline").click();
  await expect(link).toBeHidden();
  await visitor.reload();
  await expect(heading).toHaveText("No app lives here");

  await dialog.getByLabel("Address").fill("back-again");
  await dialog.getByLabel("New password").fill("another one");
  await expect(builder.button("Make live: release 1")).toBeInViewport();
  await builder.button("Make live: release 2").click();
  await visitor.goto(`${await dialog.getByRole("link", { name: "back-again." }).getAttribute("href")}`);
  await visitor.getByLabel("Password").fill("another one");
  await visitor.keyboard.press("Enter");
  await expect(heading).toHaveText("Second");
  await visitor.context().close();

  await page.keyboard.press("Escape");
  await builder.button("App actions").click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await expect(page.getByRole("alert")).toContainText(/back-again.* goes offline/);
  await builder.button("Delete app").click();
  await builder.button("Bin (1)").click();
  await expect(page.getByText("its site stays offline")).toBeVisible();
});

test("a published server's data is shown apart from the preview's @slow", async ({ builder, page, server }) => {
  test.slow();
  const app = await server.newApp();
  await server.api("POST", `/apps/${app.id}/database`, { scaffold: true });
  const sql = (sql: string) => server.api("POST", `/apps/${app.id}/database/query`, { sql });
  await sql("create table orders as select 'before the launch' as item");
  await builder.open(app);
  const open = (name: string) => page.getByRole("tab", { name, exact: true }).click();

  await builder.button("Publish").click();
  await expect(page.getByLabel("A copy of the preview's data")).toBeChecked();
  await builder.button("Publish version").click();
  await expect(builder.button("Take offline")).toBeEnabled({ timeout: 120_000 });
  await page.keyboard.press("Escape");
  await sql("update orders set item = 'only in the preview'");

  await open("Data");
  await expect(page.getByText("only in the preview")).toBeVisible();
  await builder.button("Live data").click();
  await expect(page.getByText("This is the published app")).toBeVisible();
  await expect(page.getByText("before the launch")).toBeVisible();
  await expectAccessible(page);
  await open("Snapshots");
  await expect(page.getByText("1 table, 1 row").first()).toBeVisible();
  await open("Log");
  await expect(page.getByText("Listening on")).toBeVisible();

  const route = `import { Hono } from "hono";
import { db } from "../src/db";
export default new Hono().get("/api/prices", async (c) => c.json((await db.$client.query("select price from orders")).rows));`;
  await server.writeFile(app, "server/api.ts", route);
  await builder.button("Publish").click();
  await page.getByRole("textbox", { name: "Address" }).fill("with-prices");
  await builder.button("Publish version").click();
  await expect(page.getByRole("alert")).toContainText("Visitors would get an error at /api/prices", {
    timeout: 120_000,
  });
  await expect(builder.button("Restore the data")).toBeHidden();
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await builder.button("Publish").click();
  await builder.button("go live anyway").click();
  await expect(page.getByRole("link", { name: "with-prices." })).toBeVisible({ timeout: 120_000 });
  await expect(page.getByText("parts of the site may fail")).toBeVisible();
});
