import { APP, appTitled } from "../support/apps";
import { expect, test } from "../support/test";

test("a change is not lost on a preview that is still loading, or that failed to load @slow", async ({
  builder,
  page,
  server,
}) => {
  const app = await server.newApp({ [APP]: appTitled("Old") });

  // The page has the old module, and waits for another file: before it has a socket, then before it has run anything.
  for (const slow of ["@vite/client", "src/index.css"]) {
    const fetched = page.waitForResponse(`**/${APP}*`);
    const changed = fetched.then(async () => {
      await server.writeFile(app, APP, appTitled(slow));
      await expect.poll(() => server.previewText(app, APP)).toContain(slow);
    });
    await page.route(`**/${slow}*`, (route) => changed.then(() => route.continue()), { times: 1 });
    await builder.open(app);
    await builder.expectApp(slow);
  }

  await server.writeFile(app, APP, `throw new Error("At the very start");\n${appTitled("Never shown")}`);
  await expect.poll(() => server.previewText(app, APP)).toContain("Never shown");
  await builder.button("Reload the app").click();
  await expect(page.getByRole("alert")).toContainText("At the very start");
  await builder.button("Undo").click();
  await builder.expectApp("src/index.css");
});
