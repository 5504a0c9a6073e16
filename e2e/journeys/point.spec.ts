import type { Page } from "@playwright/test";
import { APP } from "../support/apps";
import { expectAccessible } from "../support/axe";
import type { Builder } from "../support/builder";
import { say } from "../support/model";
import { expect, test } from "../support/test";

const BUTTON = `export function Button(props: React.ComponentProps<"button">) {
  return <button type="button" className="rounded-lg bg-accent px-4 py-2 text-white" {...props} />;
}
`;

const SHOP = `import { useState } from "react";
import { Button } from "./Button";

function Basket({ count }: { count: number }) {
  if (count === 0) return <p>Nothing yet</p>;
  return <p>Ready to order</p>;
}

export default function App() {
  const [count, setCount] = useState(0);
  return (
    <main className="space-y-4 p-8">
      <h1 className="text-3xl font-bold">
        Fish &amp; chips
        by the sea 🐟
      </h1>
      <p>Fresh</p>
      <p>Fresh</p>
      <output className="block">{["Total", count].join(" ")}</output>
      <Basket count={count} />
      <Button onClick={() => setCount(count + 1)}>Add one</Button>
    </main>
  );
}
`;

const card = (page: Page) => page.getByRole("form", { name: "Picked element" });

async function startPicking(builder: Builder) {
  await builder.button("Pick an element").click();
  await expect(builder.page.getByText("Pick what you want to change")).toBeVisible();
}

async function retype(page: Page, text: string) {
  await expect(card(page).getByRole("textbox")).toBeFocused();
  await page.keyboard.insertText(text);
  await page.keyboard.press("Enter");
}

test("text is retyped where it is written, and anything else goes to the agent", async ({
  builder,
  model,
  page,
  server,
}) => {
  const app = await server.newApp({ "src/Button.tsx": BUTTON, [APP]: SHOP });
  const source = async () =>
    (await server.api<{ stdout: string }>("POST", `/apps/${app.id}/exec`, { command: `cat ${APP}` })).stdout;
  const pickerLoads: string[] = [];
  page.on("request", (request) => request.url().endsWith("/picker.js") && pickerLoads.push(request.url()));
  await builder.open(app);
  await builder.preview.getByText("Add one").click();
  expect(pickerLoads).toEqual([]);

  await test.step("what is typed stays text", async () => {
    await startPicking(builder);
    // The pointer comes up from the next line, whose label then lies over the heading's words.
    const heading = await builder.preview.getByRole("heading").boundingBox();
    const { x = 0, y = 0, height = 0 } = heading ?? {};
    await page.mouse.move(x + 20, y + height + 28);
    await expect(builder.preview.locator("takeback-label")).toHaveText("p · Fresh");
    await page.mouse.click(x + 20, y + height - 2);
    await expect(card(page)).toContainText("src/App.tsx:13");
    await expect(card(page).getByRole("textbox")).toHaveValue("Fish & chips by the sea 🐟");
    await expectAccessible(page);
    await retype(page, " \u200b ");
    await expect(builder.button("Save text")).toBeDisabled();
    await page.keyboard.press("Control+a");
    await retype(page, '{count} <b>"cod"</b> &amp;');
    await builder.expectApp('{count} <b>"cod"</b> &amp;');
    await builder.expectHead(3);
    await expect(builder.versions.first()).toContainText("Change the text to “{count}");
  });

  await test.step("by keyboard, the second of two equal texts, after the lines have moved", async () => {
    await builder.button("Pick an element").press("Enter");
    await expect(page.getByText("Pick what you want to change")).toBeVisible();
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await retype(page, "Local");
    await expect(builder.preview.getByRole("paragraph")).toHaveText(["Fresh", "Local", "Ready to order"]);
  });

  await test.step("text that is passed to a component, and a branch that was not the first to render", async () => {
    for (const [old, text] of [
      ["Add one", "One more"],
      ["Ready to order", "All set"],
    ] as const) {
      await startPicking(builder);
      await builder.preview.getByText(old).click();
      await retype(page, text);
      await expect(builder.preview.getByText(text)).toBeVisible();
    }
    await expect(builder.preview.getByText("Total")).toHaveText("Total 1");
    expect(await source()).toBe(
      SHOP.replace(/Fish[^🐟]*🐟/u, String.raw`{"{count} <b>\"cod\"</b> &amp;"}`)
        .replace("Fresh</p>\n      <output", "Local</p>\n      <output")
        .replace("Add one", "One more")
        .replace("Ready to order", "All set"),
    );
    expect(await model.requests()).toEqual([]);
  });

  await test.step("a file that changed meanwhile is left alone", async () => {
    await startPicking(builder);
    await builder.preview.getByText("Local").click();
    await expect(card(page).getByRole("textbox")).toBeFocused();
    const theirs = `// Somebody else was here.\n${await source()}`;
    await server.writeFile(app, APP, theirs);
    await retype(page, "Mine");
    await expect(card(page).getByRole("alert")).toContainText("was changed since");
    expect(await source()).toBe(theirs);
    await page.keyboard.press("Escape");
    await expect(builder.button("Pick an element")).toBeFocused();
  });

  await test.step("the app cannot pick for the maker", async () => {
    const element = { tag: "p", summary: "Forged", texts: ["Forged"] };
    await builder.preview.locator("body").evaluate((_, element) => {
      parent.postMessage({ type: "takeback:picked", element }, "*");
      history.pushState(null, "", "/heard");
    }, element);
    await expect(page.getByRole("textbox", { name: "Path" })).toHaveValue("/heard");
    await expect(card(page)).toBeHidden();
  });

  await test.step("computed text goes to the agent, with its place and picture", async () => {
    await startPicking(builder);
    await builder.preview.getByText("Total").click();
    await expect(card(page)).toContainText("can't be retyped here");
    await builder.button("Ask the agent").click();
    await expect(builder.prompt).toBeFocused();
    await model.queue(say("Noted."));
    await builder.send("show it in pounds");
    await builder.expectInChat("Noted.");
    await expect(builder.chat.getByRole("img", { name: "Attachment 1" })).toBeVisible();
    const [request] = await model.requests();
    expect(request).toMatch(
      /<output> element in the preview\. It is written at src\/App\.tsx:19, within src\/main\.tsx:\d+/,
    );
  });
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true });

  test("a tap picks, and does not press @slow", async ({ builder, page, server }) => {
    await builder.open(await server.newApp({ "src/Button.tsx": BUTTON, [APP]: SHOP }));
    await page.getByRole("tab", { name: "Preview" }).tap();
    await expect(builder.preview.getByText("Total 0")).toBeVisible();
    await startPicking(builder);
    await builder.preview.getByText("Add one").tap();
    await expect(card(page)).toBeInViewport({ ratio: 1 });
    await card(page).getByRole("textbox").fill("Buy");
    await expectAccessible(page);
    await builder.button("Ask the agent").tap();
    await expect(builder.prompt).toHaveValue("Change “Add one” to “Buy”.");
    await expect(page.getByRole("list", { name: "Attachments" })).toContainText("Button.tsx:2");
    await expectAccessible(page);
    await expect(builder.preview.getByText("Total")).toHaveText("Total 0");
  });
});
