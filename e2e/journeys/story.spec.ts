import { APP, appTitled, build, rewrite } from "../support/apps";
import { Builder } from "../support/builder";
import { expect, test } from "../support/test";

test.use({ settings: { TAKEBACK_CHECKS: "on" } });

test("a sentence becomes an app that can be undone, and outlives the tab and the server", async ({
  builder,
  context,
  model,
  page,
  server,
}) => {
  await page.goto(server.origin);
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await builder.signIn();
  await expect(page).toHaveURL(`${server.origin}/`);

  await model.queue(...rewrite(APP, appTitled("Habits")), {
    parts: [{ text: "Your **tracker** is nearly done." }, "hold", { text: " Try it." }],
  });
  await builder.send("a habit tracker");
  await expect(builder.chat.locator("strong")).toHaveText("tracker");
  await expect(builder.chat.getByRole("listitem").last()).toContainText(APP);
  await builder.expectApp("Habits");
  await expect(builder.button("Undo")).toBeDisabled();
  await model.release();
  await builder.expectSaved(1);

  await builder.preview.getByLabel("Note").fill("Drink water");
  await model.queue(...build("Streaks"));
  await builder.send("add streaks");
  await builder.expectSaved(2);
  await builder.expectApp("Streaks");

  const modelCalls = (await model.requests()).length;
  await builder.button("Undo").click();
  await builder.expectApp("Habits");
  await expect(builder.chat.getByText("Undone", { exact: true })).toBeVisible();
  await builder.button("Redo").click();
  await builder.expectApp("Streaks");
  await builder.expectSaved(2);

  await builder.prompt.fill("a half-typed thought");
  const transcript = await builder.chat.getByRole("article").allInnerTexts();
  await page.close();
  await server.restart();

  const later = new Builder(await context.newPage(), server);
  await later.page.goto(server.origin);
  await later.page.getByRole("link", { name: "Habit tracker" }).click();
  await later.expectApp("Streaks");
  await expect(later.preview.getByLabel("Note")).toHaveValue("Drink water");
  await expect(later.chat.getByRole("article")).toHaveText(transcript, { useInnerText: true });
  await expect(later.prompt).toHaveValue("a half-typed thought");
  await expect(later.versions).toHaveCount(3);
  await later.button("Undo").click();
  await later.expectApp("Habits");
  expect(await model.requests()).toHaveLength(modelCalls);
});

test("a turn outlives its tab, and another browser sees each event once @slow", async ({
  browser,
  builder,
  model,
  server,
}) => {
  await model.queue(...rewrite(APP, appTitled("Habits")), {
    parts: [{ text: "One. " }, "hold", { text: "Two. " }, "hold", { text: "Three." }],
  });
  const app = await server.newApp();
  await builder.open(app);
  await builder.send("a habit tracker");
  await builder.expectInChat("One.");
  await builder.page.close();
  await model.release();

  const other = new Builder(await browser.newPage(), server);
  await other.open(app);
  await other.expectInChat("One. Two.");
  await model.release();
  await other.expectSaved(1);
  await expect(other.chat.getByText("One.")).toHaveText("One. Two. Three.");
  await expect(other.chat.getByRole("listitem").filter({ hasText: APP })).toHaveCount(2);
  await expect(other.chat.getByRole("article")).toHaveCount(1);
  await other.page.close();
});
