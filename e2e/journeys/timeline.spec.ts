import type { components } from "../../web/src/api/schema.gen";
import { APP, appTitled, build } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { say } from "../support/model";
import { expect, test } from "../support/test";

const VERSIONS = process.env.TAKEBACK_TEST_FULL ? 10_000 : 120;

test("a version is known by its prompt, files and cost, and is found again @slow", async ({
  builder,
  model,
  page,
  server,
}) => {
  const app = await server.newApp();
  await builder.open(app);
  await model.queue(...build("Habits"));
  await builder.send("a <i>habit</i> tracker");
  await builder.expectSaved(1);
  const turn = builder.versions.filter({ hasText: "a <i>habit</i> tracker" });
  await expect(turn).toContainText(/Not checked.*\dK tokens.*1 file.*App\.tsx/);

  // In a text field the keys are the text's.
  const search = page.getByRole("searchbox", { name: "Search versions" });
  await search.pressSequentially("x");
  await expect(page.getByText("No version has those words")).toBeVisible();
  await search.press("Control+z");
  await expect(builder.versions).toHaveCount(2);
  await search.blur();
  await page.keyboard.press("Control+z");
  await builder.expectHead(0);
  await expect(builder.chat.getByText("Habits is ready.")).toBeHidden();
  await page.keyboard.press("Control+Shift+z");
  await builder.expectHead(1);
  const { operations } = await server.api<components["schemas"]["Operations"]>("GET", `/apps/${app.id}/operations`);
  expect(operations.map(({ kind }) => kind)).toEqual(["create", "turn", "undo", "redo"]);

  // A new version after an undo leaves the turn on a branch, beside the stack.
  await builder.button("Undo").click();
  await builder.expectHead(0);
  await server.writeFile(app, APP, appTitled("By hand"));
  await builder.expectHead(2);
  const columns = () =>
    builder.versions.evaluateAll((rows) => rows.map((row) => row.querySelector("circle")?.cx.baseVal.value ?? 0));
  const [stack = 0, branch = 0, root] = await columns();
  expect([branch > stack, root]).toEqual([true, stack]);
  await builder.button("Actions for version 1").click();
  await expect(page.getByRole("menuitem", { name: "Take back only this turn" })).toBeDisabled();
  await page.getByRole("menuitem", { name: "Bookmark" }).click();
  await expect(turn.getByLabel("Bookmarked")).toBeVisible();
  await expectAccessible(page);

  await builder.button("Only named and bookmarked").click();
  await expect(builder.versions).toHaveText([/habit/]);
  await builder.button("Only named and bookmarked").click();
  await builder.button("Go to version 1").click();
  await expect.poll(columns).toEqual([branch, stack, stack]);
  await builder.expectInChat("Habits is ready.");

  await builder.choose("Actions for version 1", "Take back only this turn");
  await builder.expectInChat("Taken back");
  await expect(builder.chat.getByText("Habits is ready.")).toBeHidden();

  await test.step("the address leads back to the tab, the file and the version", async () => {
    await page.getByRole("tab", { name: "Code" }).click();
    await page.getByRole("treeitem", { name: "index.html" }).click();
    await builder.choose("Actions for version 1", "See what changed");
    await expect(page).toHaveURL(/\?tab=code&file=index\.html&version=1$/);
    await page.evaluate(() => sessionStorage.clear());
    await page.reload();
    await expect(page.getByRole("dialog", { name: "Version 1" })).toBeVisible();
    await page.goBack();
    await expect(page.getByRole("tab", { name: "index.html" })).toBeVisible();
    await expect(builder.chat.getByText("Taken back")).toBeVisible();
  });
});

test("a long history and a long chat are read only as far as they are looked at", async ({
  builder,
  model,
  page,
  server,
}) => {
  test.setTimeout(240_000 + VERSIONS * 200);
  const app = await server.newApp();
  await model.rules({ otherwise: say("An answer.") });
  for (let turn = 1; turn <= 22; turn++) {
    await server.api("POST", `/apps/${app.id}/turns?wait=true`, { prompt: `Question ${turn}?` });
  }
  for (let number = 1; number < VERSIONS; number++) {
    if (number % 25 === 0) await server.api("POST", `/apps/${app.id}/undo`);
    await server.writeFile(app, number === 3 ? "zebra.md" : "notes.md", `${number}`);
  }
  await builder.open(app);
  await builder.expectHead(VERSIONS - 1);
  await expect(builder.versions.last()).toContainText("notes.md");
  expect(await builder.versions.count()).toBeLessThan(25);

  const outline = page.waitForResponse(/\/timeline\?/);
  await builder.button("Undo").click();
  expect(await (await outline).json()).toMatchObject({ shas: [] });
  await builder.expectHead(VERSIONS - 2);

  await builder.button(`Actions for version ${VERSIONS - 2}`).focus();
  await page.getByRole("list", { name: "History" }).evaluate((list) => list.scrollIntoView({ block: "end" }));
  await expect(builder.versions.filter({ hasText: "zebra.md" })).toBeInViewport();
  await expect(builder.button(`Actions for version ${VERSIONS - 2}`)).toBeFocused();
  expect(await builder.versions.count()).toBeLessThan(25);
  await builder.button("Current version").click();
  await expect(builder.versions.filter({ hasText: "Current" })).toBeInViewport();

  await page.getByRole("searchbox", { name: "Search versions" }).fill("ZEBRA");
  await expect(builder.versions).toHaveText([/Version 3 /]);

  await expect(builder.chat.getByText(/^Question/)).toHaveCount(20);
  await builder.button("Show earlier messages").click();
  await expect(builder.chat.getByText(/^Question/)).toHaveCount(22);
  await expect(builder.chat.getByText("Question 3?")).toBeInViewport();
  await expect(builder.button("Show earlier messages")).toBeHidden();
});
