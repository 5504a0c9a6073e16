import { expectAccessible } from "../support/axe";
import { expect, test } from "../support/test";

const COUNTER = `import { useState } from "react";
export default function App() {
  const [count, setCount] = useState(() => Number(localStorage.count ?? 0));
  return <button onClick={() => setCount((localStorage.count = count + 1))}>WORD {count}</button>;
}`;

test.use({ settings: { TAKEBACK_LAN: "true" } });

test("on a LAN the maker builds and undoes, and a guest follows until the link is revoked @slow", async ({
  browser,
  builder,
  page,
  server,
}) => {
  const app = await server.newApp({ "src/App.tsx": COUNTER.replace("WORD", "Old") });
  await server.writeFile(app, "src/App.tsx", COUNTER.replace("WORD", "New"));
  await builder.open(app);
  expect(page.url()).toMatch(/^http:\/\/127\.0\.0\.2:/);
  await builder.preview.getByText("New 0").click();

  await builder.button("App actions").click();
  await page.getByRole("menuitem", { name: "Share" }).click();
  await page.getByRole("textbox", { name: "Who is it for?" }).fill("<b>a guest</b>");
  await builder.button("Make a link").click();
  const row = page.getByRole("list", { name: "Share links" }).getByRole("listitem");
  await expect(row).toContainText("<b>a guest</b>");
  await expectAccessible(page);
  const link = await row.getByText(/^http:/).innerText();
  await page.keyboard.press("Escape");

  const guest = await (await browser.newContext()).newPage();
  expect((await guest.goto(new URL(app.preview_url).origin))?.status()).toBe(403);
  await guest.goto(link);
  await expect(guest.getByText("New 0")).toBeVisible();
  await builder.button("Undo").click();
  await expect(builder.preview.getByText("Old 1")).toBeVisible();
  await guest.reload();
  await expect(guest.getByText("Old 0")).toBeVisible();

  await builder.button("App actions").click();
  await page.getByRole("menuitem", { name: "Share" }).click();
  await builder.button("Revoke").click();
  const question = page.getByRole("dialog", { name: "Revoke" });
  await question.getByRole("button", { name: "Revoke" }).click();
  await expect(question).toBeHidden();
  await expect(row).toBeHidden();
  expect((await guest.goto(link))?.status()).toBe(404);
  await guest.context().close();
});
