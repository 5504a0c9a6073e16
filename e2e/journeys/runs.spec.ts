import type { Page } from "@playwright/test";
import type { components } from "../../web/src/api/schema.gen";
import { APP, appTitled } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { expect, test } from "../support/test";
import { AppApi } from "../support/todos";

type Runs = components["schemas"]["Runs"];

function running(page: Page, version: number) {
  const pane = page.getByRole("region", { name: `Version ${version}` });
  const frame = pane.locator("iframe").contentFrame();
  return { pane, frame, title: frame.getByRole("heading", { level: 1 }) };
}

test("old versions run beside the app, are compared, and one is kept @slow", async ({
  builder,
  model,
  page,
  server,
}) => {
  const app = await server.newApp({ [APP]: appTitled("First") });
  const appApi = new AppApi(server, model, app);
  const runs = async () => (await server.api<Runs>("GET", `/apps/${app.id}/runs`)).runs;
  const [first, second, third] = [running(page, 1), running(page, 2), running(page, 3)];
  await builder.open(app);
  await builder.expectApp("First");
  const note = builder.preview.getByLabel("Note");
  await note.fill("Of the first");
  await appApi.expectSaved("Of the first");
  for (const title of ["Second", "Third"]) {
    await server.writeFile(app, APP, appTitled(title));
    await builder.expectApp(title);
  }
  await note.fill("Of the third");
  await appApi.expectSaved("Of the third");

  await builder.button("Run version 1").click();
  await expect(first.title).toHaveText("First");
  await expect(first.frame.getByLabel("Note")).toHaveValue("Of the first");
  await first.frame.getByLabel("Note").fill("Thrown away");
  await first.frame.getByRole("button", { name: "Count 0" }).click();
  await builder.button("Compare with the current one").click();
  await expect(third.title).toHaveText("Third");
  await expect(third.frame.getByLabel("Note")).toHaveValue("Of the third");
  await expect(first.frame.getByRole("button", { name: "Count 1" })).toBeVisible();
  await builder.button("Show the changes (1 file)").click();
  await expect(page.getByRole("region", { name: "Changes" })).toContainText(/−.*First.*\+.*Third/);
  expect((await first.pane.boundingBox())?.y, "side by side").toBe((await third.pane.boundingBox())?.y);
  await expectAccessible(page);

  const [oldest] = await runs();
  await server.api("DELETE", `/apps/${app.id}/runs/${oldest?.id}`);
  await expect(first.pane.getByRole("button", { name: "Run it again" })).toBeVisible();
  await page.getByRole("dialog").getByRole("button", { name: "Close" }).click();
  await expect.poll(runs).toEqual([]);
  await builder.expectHead(3);

  await page.setViewportSize({ width: 390, height: 844 });
  await page.getByRole("tab", { name: "History" }).click();
  await builder.choose("Actions for version 1", "Compare with another");
  await builder.button("Compare with version 2").click();
  await expect(first.title).toHaveText("First");
  await expect(first.frame.getByLabel("Note")).toHaveValue("Of the first");
  await expect(second.pane).toBeHidden();
  await page.getByRole("button", { name: "Version 2", exact: true }).click();
  await expect(second.title).toHaveText("Second");
  await builder.button("Keep this one").click();
  await builder.expectHead(2);
  await builder.expectApp("Second");
  await expect.poll(runs).toEqual([]);

  await builder.button("Run version 0").click();
  // Only once the page has heard of the run can it end it.
  await expect(running(page, 0).pane.locator("iframe")).toBeAttached();
  await page.goto("about:blank");
  await expect.poll(runs).toEqual([]);
});
