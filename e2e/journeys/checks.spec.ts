import { APP, appTitled, build, rewrite } from "../support/apps";
import { expectAccessible } from "../support/axe";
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

const DESK = `import { useState } from "react";

export default function App() {
  const [said, setSaid] = useState("");
  const send = async () => setSaid((await fetch("/api/send", { method: "POST" })).ok ? "Sent" : "Not sent");
  return (
    <main className="space-y-3 p-8">
      <h1 className="text-3xl font-bold">Help desk</h1>
      <button type="button" className="rounded border p-2" onClick={send}>Send</button>
      <p>{said}</p>
    </main>
  );
}
`;
const deskRoutes = (answer: string) => `import { Hono } from "hono";

const users = [{ email: "ada@a.org", password_hash: "f00d" }];
export default new Hono().basePath("/api").get("/users", (c) => c.json(users)).post("/send", (c) => c.json(${answer}));
`;

test("a fault that shows in use is shown, traced and sent to the agent, and so is open data @slow", async ({
  builder,
  model,
  page,
  server,
}) => {
  await builder.open(await server.newApp({ [APP]: DESK, "server/api.ts": deskRoutes("{}") }));
  await model.rules({ otherwise: say("I see no fault.") });
  await model.queue(...rewrite("server/api.ts", deskRoutes("users[1]!.email")), say("Done."));
  await builder.send("tidy up");
  await builder.expectSaved(3);
  await builder.expectInChat("Changing a file");
  await builder.chat.getByText("The checks have a warning").click();
  await builder.expectInChat("Tried 1 control on 1 page.");
  await builder.chat.getByText("Show me").click();
  const picture = builder.chat.getByRole("img", { name: "The page after these steps" });
  await expect(picture).toHaveJSProperty("naturalWidth", 768);
  await builder.chat.getByText("Trace").click();
  await builder.expectInChat(/server\/api\.ts:4/);
  await expectAccessible(page);
  await builder.button("When did this break?").click();
  const dialog = page.getByRole("dialog", { name: "It broke in version 3" });
  await dialog.getByRole("button", { name: "Have the agent fix it" }).click();
  await builder.expectInChat("Nothing changed");
  expect((await model.requests()).at(-1)).toContain("stopped working in version 3");

  await builder.button("Publish").click();
  const review = page.getByRole("region", { name: "Review" });
  await expect(review).toContainText("Serious: GET /api/users gives passwords or their hashes");
  await expect(builder.button("Publish version 3")).toBeEnabled();
  await expectAccessible(page);
  await review.getByRole("button", { name: "Have the agent fix it" }).click();
  await expect.poll(async () => (await model.requests()).at(-1)).toContain("GET /api/users");
});
