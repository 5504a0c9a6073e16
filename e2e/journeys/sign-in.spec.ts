import { build } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { IdentityProvider } from "../support/provider";
import { NO_MODEL } from "../support/server";
import { expect, test } from "../support/test";

// These tests add users and change who may sign in.
test.use({ ownServer: true });

test("a visitor builds as a guest, and keeps the app on signing in", async ({ builder, model, page, server }) => {
  await server.allowAnonymousUsers();
  await page.goto(server.origin);
  await builder.prompt.fill("a habit tracker");
  await expectAccessible(page);
  expect(await server.api("GET", "/overview")).toMatchObject({ users: 1 });

  await model.queue(...build("Habits"));
  await builder.button("Send").click();
  await builder.expectSaved(1);
  await builder.prompt.fill("add streaks");
  await builder.button("Publish").click();
  await page.getByRole("link", { name: "Sign in to publish" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to keep your apps" })).toBeVisible();

  await page.goto((await server.newUser("Ada")).link);
  await expect(page.getByText("will move to the account")).toBeVisible();
  await expect(page).toHaveURL(`${server.origin}/`);
  await builder.button("Sign in").click();
  await page.getByRole("list", { name: "Your apps" }).getByRole("link").click();
  await builder.expectApp("Habits");
  await expect(builder.prompt).toHaveValue("add streaks");
  expect(await server.api("GET", "/users")).toMatchObject({ users: [{}, { name: "Ada", used: { apps: 1 } }] });
});

test.describe(() => {
  test.use({ settings: NO_MODEL });

  test("a wrong token is explained, and one user's draft never shows to the next @slow", async ({
    builder,
    context,
    page,
    server,
  }) => {
    await page.goto(`${server.origin}/?token=wrong`);
    await expect(page.getByRole("alert")).toContainText("That token is not this server's");
    await expectAccessible(page);
    await page.getByLabel("Link or token").fill((await server.newUser("Ada")).link);
    await builder.button("Sign in").click();
    await builder.send("a diary");
    await expect(page.getByRole("alert")).toContainText("Ask its owner to connect one");

    const tab = await context.newPage();
    await tab.goto(server.signInLink.href);
    await expect(tab.getByText("You are signed in as Ada")).toBeVisible();
    await tab.getByRole("button", { name: "Sign in" }).click();
    await expect(builder.button("Connect a model")).toBeVisible();
    await expect(builder.prompt).toHaveValue("");

    await builder.choose("Account", "Sign out");
    await builder.button("Sign out").click();
    await expect(tab.getByRole("heading", { name: "Sign in to Takeback" })).toBeVisible();
  });
});

test("the sign-in page says when there have been too many wrong tokens", async ({ builder, page, server }) => {
  await page.goto(server.origin);
  await page.evaluate(async () => {
    for (let guess = 0; guess < 20; guess++)
      await fetch("/api/v1/me", { headers: { authorization: `Bearer ${guess}` } });
  });
  await page.getByLabel("Link or token").fill("one more");
  await builder.button("Sign in").click();
  await expect(page.getByRole("alert")).toContainText(/too many wrong tokens/i);
});

test("an OIDC provider signs in those whom the owner allows @slow", async ({ builder, context, page, server }) => {
  const provider = new IdentityProvider();
  try {
    const connection = await provider.start(server.origin);
    server.set({ ...connection, TAKEBACK_OIDC_ALLOW: "@example.org", TAKEBACK_OIDC_NAME: "Example ID" });
    await server.restart();
    await page.goto(server.origin);

    provider.next = "eve@example.com";
    await builder.button("Continue with Example ID").click();
    await expect(page.getByRole("alert")).toContainText("eve@example.com is not let in here");
    await expectAccessible(page);

    await context.clearCookies();
    provider.next = "ada@example.org";
    await builder.button("Continue with Example ID").click();
    await builder.choose("Account", "Your account");
    await expect(page.getByLabel("Your name")).toHaveValue("ada");
    await expect(page.getByRole("list", { name: "Tokens" })).toContainText("Single sign-on");
  } finally {
    provider.stop();
  }
});
