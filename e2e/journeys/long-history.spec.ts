import { say } from "../support/model";
import { expect, test } from "../support/test";

const VERSIONS = process.env.TAKEBACK_TEST_FULL ? 10_000 : 120;

test("a long history and a long chat are read only as far as they are looked at @slow", async ({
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
