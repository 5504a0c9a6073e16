import { readFileSync } from "node:fs";
import type { FrameLocator, Page } from "@playwright/test";
import { expectAccessible } from "../support/axe";
import type { Server } from "../support/server";
import { expect, test } from "../support/test";

const fixture = (name: string) =>
  readFileSync(new URL(`../../crates/takeback/tests/server/services/pottery/${name}`, import.meta.url), "utf8");
const press = (app: Page | FrameLocator, name: string) => app.getByRole("button", { name, exact: true }).click();

async function latestLink(server: Server, app: string, subject: string): Promise<string> {
  const { mails } = await server.api<{ mails: { id: number; subject: string }[] }>("GET", `/apps/${app}/outbox`);
  const id = mails.find((mail) => mail.subject === subject)?.id;
  return /http\S+/.exec((await server.api<{ text: string }>("GET", `/apps/${app}/outbox/${id}`)).text)?.[0] ?? "";
}

test("a booking site has accounts, photos, live lists and reminders, in the preview and published @slow", async ({
  browser,
  builder,
  page,
  server,
}) => {
  test.slow();
  const app = await server.newApp();
  const { preview } = builder;
  const section = (name: string) => page.getByRole("tab", { name, exact: true }).click();
  await builder.open(app);
  await section("Data");
  await section("Services");
  for (const name of ["accounts", "files", "schedules", "realtime"]) {
    await builder.button(`Add ${name}`).click();
    await expect(builder.button(`Add ${name}`)).toBeHidden();
  }
  await expectAccessible(page);
  const reminders = { name: "reminders", cron: "0 9 * * *", time_zone: "Europe/Berlin", path: "/api/remind" };
  await server.writeFile(app, "src/db/schema.ts", fixture("schema.ts"));
  await server.api("POST", `/apps/${app.id}/exec`, { command: "npm run db:generate && npm run db:migrate" });
  await server.writeFile(app, "schedules.json", JSON.stringify([reminders]));
  await server.writeFile(app, "server/api.ts", fixture("api.ts"));
  await server.writeFile(app, "src/App.tsx", fixture("App.tsx"));

  await section("Preview");
  await builder.expectApp("Pottery");
  await builder.choose("View as", "Admin");
  await expect(preview.getByRole("button", { name: "Admin" })).toBeVisible();
  await preview.getByRole("link", { name: "Manage" }).click();
  await preview.getByLabel("Title").fill("W");
  await press(preview, "Add the class");
  await expect(preview.getByRole("alert")).toContainText("title: Too small");
  await preview.getByLabel("Title").fill("Wheel");
  await press(preview, "Add the class");
  await press(preview, "Choose");
  const photo = { name: "wheel.png", mimeType: "image/png" };
  await preview.getByLabel("Photo").setInputFiles({ ...photo, buffer: Buffer.from("<script>alert(1)</script>") });
  await press(preview, "Upload");
  await expect(preview.getByRole("dialog").getByRole("alert")).toContainText("That file is text/plain");
  await preview.getByLabel("Photo").setInputFiles({ ...photo, buffer: await page.screenshot() });
  await press(preview, "Upload");
  await preview.getByRole("tab", { name: "Chart" }).click();
  await expect(preview.getByRole("tabpanel").getByText("Wheel").first()).toBeVisible();
  await builder.choose("View as", "Visitor");
  await expect(preview.getByRole("img", { name: "Wheel" })).toHaveJSProperty("naturalWidth", 200);
  await expect(preview.getByRole("button", { name: "Book" })).toBeDisabled();

  await builder.button("Publish").click();
  const afterInstall = { timeout: 240_000 };
  await expect(page.getByText("The review found no open data or keys.")).toBeVisible(afterInstall);
  await expect(page.getByRole("region", { name: "Review" })).toBeHidden();
  await page.getByRole("button", { name: /^Publish version/ }).click();
  await expect(builder.button("Open as admin")).toBeVisible(afterInstall);
  const [admin] = await Promise.all([page.context().waitForEvent("page"), builder.button("Open as admin").click()]);
  await expect(admin.getByRole("button", { name: "Admin" })).toBeVisible();
  await expect(admin.getByText("Wheel: 0 booked")).toBeVisible();

  const phone = await browser.newPage({ viewport: { width: 390, height: 844 } });
  const { live_side: live } = await server.api<{ live_side: string }>("GET", `/apps/${app.id}/site`);
  await phone.goto(admin.url());
  await press(phone, "Account");
  await expectAccessible(phone);
  await press(phone, "I'm new here");
  await phone.getByLabel("Name").fill("Ada");
  await phone.getByLabel("Email").fill("ada@example.com");
  await phone.getByLabel("Password").fill("first password");
  await press(phone, "Create account");
  await press(phone, "Book");
  await expect(phone.getByText("Your seat is saved")).toBeVisible();
  await expect(admin.getByText("Wheel: 1 booked")).toBeVisible();
  await phone.getByRole("link", { name: "Manage" }).click();
  await expect(phone.getByText("This is not for your account")).toBeVisible();

  await press(phone, "Ada");
  await phone.getByRole("menuitem", { name: "Sign out" }).click();
  await press(phone, "Forgot password?");
  await phone.getByLabel("Email").fill("ada@example.com");
  await press(phone, "Reset password");
  await expect(phone.getByText("Look for an email to ada@example.com")).toBeVisible();
  await phone.goto(await latestLink(server, live, "Choose a new password"));
  await phone.getByLabel("New password").fill("second password");
  await press(phone, "Save password");
  await phone.getByLabel("Email").fill("ada@example.com");
  await phone.getByLabel("Password").fill("second password");
  await expectAccessible(phone);
  await press(phone, "Sign in");
  await expect(phone.getByRole("button", { name: "Ada" })).toBeVisible();

  // The admin's page finds its way back to a server that was stopped.
  await server.api("POST", `/apps/${live}/stop`);
  await server.api("POST", `/apps/${live}/database/query`, { sql: "update classes set title = 'Glazing'" });
  await phone.goto(admin.url());
  await press(phone, "Book");
  await expect(admin.getByText("Glazing: 1 booked")).toBeVisible();

  await page.keyboard.press("Escape");
  await section("Data");
  await builder.button("Live data").click();
  await section("Users");
  const ada = page.getByRole("list", { name: "Users" }).getByRole("listitem").filter({ hasText: "Ada" });
  await ada.getByRole("button", { name: "Change the role" }).click();
  await page.getByLabel("Role", { exact: true }).fill("teacher");
  await press(page, "Save");
  await expect(ada).toContainText("teacher");
  await expectAccessible(page);
  await section("Schedules");
  await builder.button("Run now").click();
  await expect(page.getByRole("region", { name: "Runs" })).toContainText("200 Reminded 1");
  expect(await latestLink(server, live, "See you tomorrow")).toBe(new URL(admin.url()).origin);
  await expectAccessible(page);
  await section("Connections");
  await expect(page.getByRole("region", { name: "Live updates" })).toContainText("2 pages connected");
  await expectAccessible(page);
  await section("Uploads");
  await expect(page.getByRole("list", { name: "Uploads" }).locator("img")).toHaveJSProperty("naturalWidth", 1440);
  await expectAccessible(page);
  await builder.button("Delete the upload").click();
  await builder.button("Delete").click();
  await expect(page.getByText("No uploads yet")).toBeVisible();

  await builder.button("Preview data").click();
  await section("Services");
  await builder.button("Add ai").click();
  await section("AI");
  await page.getByLabel("Tokens a day").fill("1000");
  await press(page, "Save");
  await expect(page.getByRole("region", { name: "Today" })).toContainText("0 of 1,000");
  await expectAccessible(page);
});
