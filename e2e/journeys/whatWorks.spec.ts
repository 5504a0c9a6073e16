import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import extract from "extract-zip";
import { APP, rewrite } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { say } from "../support/model";
import { expect, test } from "../support/test";

const run = promisify(execFile);

const shop = (count: string) => `import { useState } from "react";

export default function App() {
  const [items, setItems] = useState(["Milk", "Eggs"]);
  return (
    <main className="space-y-3 p-8">
      <h1 className="text-3xl font-bold">{${count}} to buy</h1>
      <form action={(form) => setItems([...items, String(form.get("item"))])}>
        <label>
          New item <input name="item" className="border" />
        </label>
      </form>
      {items.map((item) => (
        <p key={item}>
          <span>{item}</span>{" "}
          <button type="button" onClick={() => setItems(items.filter((other) => other !== item))}>Remove</button>
        </p>
      ))}
    </main>
  );
}
`;

test.use({ settings: { TAKEBACK_CHECKS: "on" } });

test("a journey is recorded, exported, broken, traced and mended @slow", async ({
  builder,
  model,
  page,
  server,
}, info) => {
  const app = await server.newApp({ [APP]: shop("items.length") });
  await builder.open(app);
  const openTab = () => page.getByRole("tab", { name: "What works" }).click();
  await openTab();
  await builder.button("Record a journey").click();
  await expect(page.getByText("Steps so far: 1")).toBeVisible();
  await builder.preview.getByLabel("New item").pressSequentially("Tea");
  await page.keyboard.press("Enter");
  await builder.preview.getByRole("button", { name: "Remove" }).nth(1).click();
  await builder.preview.getByRole("button", { name: "Remove" }).nth(0).click();
  await builder.expectApp("1 to buy");
  await builder.button("Finish").click();
  await page.getByLabel("Text that the page should show now").fill("1 to buy");
  await page.getByLabel("Name", { exact: true }).fill("Keep a list");
  await expect(page.getByRole("list", { name: "Steps" }).getByRole("listitem")).toHaveText([
    "Open the first page",
    "Type “Tea” into “New item”",
    "Press the Enter key",
    "Press “Remove” beside “Eggs”",
    "Press “Remove” beside “Milk”",
    "The page shows “1 to buy”",
  ]);
  await expectAccessible(page);
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await builder.expectHead(2);

  await openTab();
  const [download] = await Promise.all([page.waitForEvent("download"), builder.button("Playwright tests").click()]);
  // Below this folder, so that it finds Playwright.
  const clone = info.outputPath("clone");
  await extract(await download.path(), { dir: clone });
  await writeFile(`${clone}/package.json`, `{ "type": "module" }`);
  const { executablePath } = info.project.use.launchOptions ?? {};
  const env = { PATH: process.env.PATH, BASE_URL: new URL(app.preview_url).origin, CHROMIUM: executablePath };
  const runExported = () => run("npx", ["--prefix", process.cwd(), "playwright", "test"], { cwd: clone, env });
  expect((await runExported()).stdout).toContain("1 passed");

  await model.queue(...rewrite(APP, shop("items.length + 1")), say("Done."), say("I see no fault."));
  await builder.send("make it friendlier");
  await builder.expectSaved(3);
  await builder.expectInChat("Back to the agent for repair");
  await expect(runExported()).rejects.toMatchObject({ stdout: expect.stringContaining("1 failed") });
  const journey = page.getByRole("list", { name: "Journeys" });
  await journey.getByText("Broken", { exact: true }).click();
  await expect(journey.getByRole("list", { name: "In each version" }).getByRole("listitem")).toHaveText(["2", "3"]);
  await expectAccessible(page);
  await builder.button("When did this break?").click();
  const dialog = page.getByRole("dialog", { name: "It broke in version 3" });
  const pictures = dialog.getByRole("img", { name: "The page after the steps" });
  for (const picture of [pictures.nth(0), pictures.nth(1)]) await expect(picture).toHaveAttribute("width", "768");
  await expect(dialog).toContainText("Step 6, see “1 to buy”");
  await expectAccessible(page);
  await builder.button("Take back only this version").click();
  await builder.expectHead(4);
  await builder.button("Try it now").click();
  await expect(page.getByText("It works in the current version.")).toBeVisible();
});
