import type { Route } from "@playwright/test";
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

test("the review's result leaves the Publish button where it is @slow", async ({ builder, page, server }) => {
  await builder.open(await server.newApp());
  // The result has to come at a known moment, and be long, so this one answer is made up.
  const findings = [1, 2, 3, 4, 5, 6].map((n) => ({ severity: "high", message: `GET /api/${n} is open to anyone.` }));
  for (const viewport of [
    { width: 1440, height: 900 },
    { width: 390, height: 600 },
  ]) {
    await page.setViewportSize(viewport);
    await page.reload();
    const asked = new Promise<Route>((resolve) => page.route("**/review", resolve, { times: 1 }));
    await builder.button("Publish").click();
    await expect(page.getByText("Looking for data")).toBeVisible();
    await page.getByRole("dialog").evaluate((dialog) => Promise.all(dialog.getAnimations().map((it) => it.finished)));
    const before = await builder.button("Publish version").boundingBox();
    await (await asked).fulfill({ json: { findings, gaps: [] } });
    await expect(page.getByText("The review found 6 problems")).toBeVisible();
    expect(await builder.button("Publish version").boundingBox()).toEqual(before);
  }
});

test("tables are copied to the published app later, and put back @slow", async ({ builder, page, server }) => {
  test.slow();
  const app = await server.newApp();
  await server.api("POST", `/apps/${app.id}/database`, { scaffold: true });
  const sql = (id: string, sql: string) => server.api<{ rows: unknown }>("POST", `/apps/${id}/database/query`, { sql });
  await sql(
    app.id,
    `create table classes (id serial primary key, name text); insert into classes (name) values ('Wheel');
     create table prices (id serial primary key, class int references classes)`,
  );
  await builder.open(app);

  await builder.button("Publish").click();
  await page.getByText("What each table starts with").click();
  const tables = page.getByRole("list", { name: "Tables" }).getByRole("listitem");
  await expect(tables).toHaveText(["classes: 1 row", "prices: empty"]);
  await page.getByLabel("A copy of the preview's data").uncheck();
  await expect(tables).toHaveText(["classes: empty", "prices: empty"]);
  await page.getByLabel("A copy of the preview's data").check();
  await expectAccessible(page);
  await builder.button("Publish version").click();
  await expect(builder.button("Take offline")).toBeEnabled({ timeout: 120_000 });

  const { live_side: live } = await server.api<{ live_side: string }>("GET", `/apps/${app.id}/site`);
  const names = async () => (await sql(live, "select name from classes order by id")).rows;
  await sql(live, "insert into classes (name) values ('From a visitor')");
  await sql(
    app.id,
    "insert into classes (name) values ('Glaze'), ('Raku'); insert into prices (class) values (2); create table tips ()",
  );
  await builder.button("Copy tables").click();
  const dialog = page.getByRole("dialog", { name: "Copy tables" });
  await expect(dialog.getByText("The published app has no table “tips”.")).toBeVisible();
  await dialog.getByLabel("classes").check();
  await dialog.getByLabel("prices").check();
  await expect(dialog.getByText("“From a visitor” in the published app, “Glaze” in the preview")).toBeVisible();
  await expect(dialog.getByText("may end up with the wrong one")).toBeVisible();
  await expect(builder.button("Add 2 rows")).toHaveText("Add 2 rows");
  await expectAccessible(page);

  const replace = dialog.getByLabel("Replace 1 row");
  await replace.check();
  await sql(live, "update classes set name = 'Changed since' where id = 2");
  await builder.button("Add 2 rows, replace 1").click();
  await expect(dialog.getByRole("alert")).toContainText("Nothing was copied");
  await expect(dialog.getByText("“Changed since”")).toBeVisible();
  await expect(replace).not.toBeChecked();
  await replace.check();
  await builder.button("Add 2 rows, replace 1").click();
  await expect(dialog.getByText("2 rows added, 1 row updated.")).toBeVisible();
  expect(await names()).toEqual([["Wheel"], ["Glaze"], ["Raku"]]);

  await builder.button("Put it back").click();
  await expect(dialog).toBeHidden();
  expect(await names()).toEqual([["Wheel"], ["Changed since"]]);
});
