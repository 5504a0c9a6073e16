import { expectAccessible } from "../support/axe";
import { expect, test } from "../support/test";

// The names end in .localhost and .invalid, so the server's test asks no DNS and leaves loopback at no point.
test.use({ ownServer: true });

test("the owner is led from Publish to the steps for a domain, and a member is told to ask @slow", async ({
  builder,
  other,
  page,
  server,
}) => {
  await builder.open(await server.newApp());
  await builder.button("Publish").click();
  await page.getByRole("link", { name: "Let other devices in" }).click();
  await expect(page.getByText("Only this machine can open published apps now.")).toBeVisible();
  const results = page.getByRole("list", { name: "Results" }).getByRole("listitem");
  const { port } = new URL(server.origin);

  await expect(page.getByText(`takeback serve --lan --listen ${port}`)).toBeVisible();
  await builder.button("Test").click();
  await expect(results).toHaveText([/Failed.*running without --lan/]);

  await page.getByLabel("A network or VPN").check();
  await page.getByLabel("Domain", { exact: true }).fill("apps.localhost");
  await builder.button("Test").click();
  await expect(results).toHaveText([
    /Failed.*--domain apps.localhost/,
    /Warning.*127.0.0.1/,
    /Passed: A request for apps.localhost arrives/,
    /Warning/,
    /Passed: A request for \*.apps.localhost arrives/,
  ]);

  await page.getByLabel("Everyone on the internet").check();
  await page.getByLabel("Domain", { exact: true }).fill("a; reboot");
  await expect(builder.button("Test")).toBeHidden();
  await page.getByLabel("Domain", { exact: true }).fill("https://Apps.invalid/");
  await page.getByLabel("The server's IP address").fill("2001:db8::1");
  await expect(page.getByRole("row").last()).toHaveText("*.apps.invalidAAAA2001:db8::1");
  await expect(page.getByText(`reverse_proxy 127.0.0.1:${port}`)).toContainText("apps.invalid, *.apps.invalid {");
  await builder.button("Test").click();
  await expect(results.last()).toContainText("DNS gave no address for *.apps.invalid. Add that record");
  await expectAccessible(page);
  await page.getByLabel("Proxy", { exact: true }).selectOption("nginx");
  await expect(page.getByText("server_name apps.invalid *.apps.invalid;")).toBeVisible();

  await page.goto(`${server.origin}/settings/people`);
  await builder.button("Invite").click();
  await other.page.goto(await page.getByText("/join#").innerText());
  await other.page.getByLabel("Your name").fill("Ada");
  await other.button("Join").click();
  await expect(other.page.getByText("Nothing here yet")).toBeVisible();
  const id = await other.page.evaluate(async () => {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: "{}" };
    return (await (await fetch("/api/v1/apps", request)).json()).id;
  });
  await other.page.goto(`${server.origin}/apps/${id}`);
  await other.button("Publish").click();
  await expect(other.page.getByText("Ask this server's owner to let other devices in.")).toBeVisible();
  await other.page.goto(`${server.origin}/settings/reach`);
  await expect(other.page.getByText("That is for this server's owner")).toBeVisible();
});
