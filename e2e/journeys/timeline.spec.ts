import type { components } from "../../web/src/api/schema.gen";
import { APP, appTitled, build } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { expect, test } from "../support/test";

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
