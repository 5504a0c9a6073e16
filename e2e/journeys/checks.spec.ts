import { APP, appTitled, build, rewrite } from "../support/apps";
import { say, tool } from "../support/model";
import { expect, test } from "../support/test";

const THROWS = `export default function App() {
  throw new Error("Nothing to show");
}
`;

test.use({ settings: { TAKEBACK_CHECKS: "on" } });

test("a broken change is repaired, or else turned away @slow", async ({ builder, model, page, server }) => {
  await builder.open(await server.newApp());
  await model.queue(...rewrite(APP, THROWS), say("Done."), ...build("Habits"));
  await builder.send("a habit tracker");
  await builder.expectSaved(1);
  await builder.expectApp("Habits");
  await builder.expectInChat("Back to the agent for repair");
  await builder.expectInChat("All checks passed");
  await builder.chat.getByText("The checks found a problem").click();
  await expect(builder.chat.getByRole("listitem").filter({ hasText: "opens in a browser" })).toContainText(`${APP}:2`);
  await expect(builder.versions.getByRole("img", { name: "Version 1" })).toBeVisible();
  const home = await page.context().newPage();
  await home.goto(server.origin);
  const picture = home.getByRole("list", { name: "Your apps" }).locator("img");
  await expect.poll(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(0);
  await home.close();

  await model.queue(...rewrite(APP, THROWS), say("Done."), say("I see no fault."));
  await builder.send("break it");
  await builder.expectInChat("This change broke the app");
  await builder.expectApp("Habits");
  await expect(builder.button("Try again")).toBeEnabled();
  await expect(builder.button("Fix this")).toBeHidden();

  await builder.button("Keep it anyway").click();
  await expect(page.getByRole("alert")).toContainText("Nothing to show");
  await builder.button("Undo").click();
  await builder.expectApp("Habits");
  await expect(builder.button("Fix this")).toBeHidden();
});

test("the maker watches the agent's browser while it works @slow", async ({ builder, model, page, server }) => {
  await builder.open(await server.newApp({ [APP]: appTitled("Habits") }));
  await model.queue({ parts: [tool("mcp__takeback__navigate", {})] }, { parts: ["hold", { text: "It looks fine." }] });
  await builder.send("have a look");
  const screen = page.getByRole("img", { name: "The page that the agent has open" });
  await expect.poll(() => screen.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(0);

  await model.release();
  await builder.expectInChat("Nothing changed");
  await expect(screen).toBeHidden();
});
