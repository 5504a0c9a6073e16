import { APP, appTitled } from "../support/apps";
import { expect, test } from "../support/test";

test("a version can be named, compared, taken back alone, returned to and forked", async ({
  builder,
  page,
  server,
}) => {
  const app = await server.newApp({ [APP]: appTitled("First") });
  await server.writeFile(app, APP, appTitled("Second"));
  await server.writeFile(app, "notes.md", "Remember the milk\n");
  await builder.open(app);
  await builder.expectApp("Second");
  const dialog = page.getByRole("dialog");

  await builder.choose("Actions for version 1", "Name this version");
  await dialog.getByLabel("Name").fill("<b>The good one</b>");
  await builder.button("Save name").click();
  await builder.choose("Actions for version 1", "Bookmark");
  await expect(builder.versions.filter({ has: page.getByLabel("Bookmarked") })).toContainText("<b>The good one</b>");

  await builder.choose("Actions for version 3", "See what changed");
  await expect(dialog).toContainText("Remember the milk");
  await page.keyboard.press("Escape");

  await builder.choose("Actions for version 1", "Take back only this change");
  await expect(page.getByText("can't be taken back alone")).toBeVisible();
  await builder.choose("Actions for version 2", "Take back only this change");
  await builder.expectHead(4);
  await builder.expectApp("First");

  await server.api("POST", `/apps/${app.id}/exec`, { command: `sed -i s/First/Unsaved/ ${APP}` });
  await builder.button("Go to version 2").click();
  await builder.expectApp("Second");
  await builder.button("Bring them back").click();
  await builder.expectApp("Unsaved");
  await builder.expectHead(5);
  await page.keyboard.press("Control+z");
  await builder.expectApp("First");

  await builder.choose("Actions for version 2", "Fork into a new app");
  await dialog.getByLabel("Name").fill("A second try");
  await dialog.getByRole("button", { name: "Fork" }).click();
  await expect(page.getByRole("heading", { name: "A second try" })).toBeVisible();
  await builder.expectApp("Second");
  await expect(builder.versions).toHaveCount(3);

  await builder.choose("App actions", "Delete");
  await builder.button("Delete app").click();
  await expect(page.getByRole("main").getByRole("link")).toHaveText([app.name]);
});
