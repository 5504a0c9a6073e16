import { APP, appTitled, rewrite } from "../support/apps";
import { say } from "../support/model";
import { expect, test } from "../support/test";

test("a pause keeps the preview's state, and hot reload works after it", async ({ builder, page, server }) => {
  const app = await server.newApp({ [APP]: appTitled("Before") });
  await builder.open(app);
  await builder.preview.getByText("Count 0").click();
  await page.mouse.move(0, 0);
  const loads = builder.previewLoads;

  await server.api("POST", `/apps/${app.id}/pause`);
  await expect(page.getByText("Asleep until you use it")).toBeVisible();
  await server.writeFile(app, APP, appTitled("After"));
  await builder.expectApp("After");
  await expect(builder.preview.getByText("Count 1")).toBeVisible();
  expect(builder.previewLoads).toBe(loads);
});

test.describe("with short idle clocks", () => {
  test.use({ settings: { TAKEBACK_PAUSE_AFTER: "3s", TAKEBACK_STOP_AFTER: "7s" } });

  test("the preview follows a new Vite config and its undo, sleeps in an unused tab, and comes back @slow", async ({
    builder,
    model,
    page,
    server,
  }) => {
    const config = `import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";

const retitle = { name: "retitle", transform: (code: string) => code.replace("Plain title", "Configured title") };
export default { plugins: [retitle, react(), tailwindcss()] };
`;
    const app = await server.newApp({ [APP]: appTitled("Plain title") });
    await builder.open(app);
    await builder.expectApp("Plain title");
    await model.queue(...rewrite("vite.config.ts", config), say("Done."));
    await builder.send("change the config");
    await builder.expectSaved(2);
    await builder.expectApp("Configured title");
    await builder.button("Undo").click();
    await builder.expectApp("Plain title");

    await expect.poll(() => server.stateOf(app), { intervals: [200] }).not.toBe("running");
    const loads = builder.previewLoads;
    await expect.poll(() => server.stateOf(app), { intervals: [200] }).toBe("stopped");
    await expect(page.getByText("Asleep until you use it")).toBeVisible();
    await builder.expectApp("Plain title");
    expect(builder.previewLoads).toBe(loads);

    await builder.button("Redo").click();
    await builder.expectApp("Configured title");
  });
});

test("two apps keep their own address and localStorage across a restart @slow", async ({ builder, page, server }) => {
  const apps = [await server.newApp({ [APP]: appTitled("Notes") }), await server.newApp({ [APP]: appTitled("Notes") })];
  const note = builder.preview.getByLabel("Note");
  for (const app of apps) {
    await builder.open(app);
    await expect(note).toHaveValue("");
    await note.fill(app.id);
  }
  await server.restart();
  for (const app of apps) {
    await builder.open(app);
    await expect(page.getByTitle("Preview", { exact: true })).toHaveAttribute("src", app.preview_url);
    await expect(note).toHaveValue(app.id);
  }
});

test("a dev server that will not start shows its error, and undo brings the app back @slow", async ({
  builder,
  page,
  server,
}) => {
  const app = await server.newApp({
    [APP]: appTitled("Habits"),
    "vite.config.ts": `throw new Error("This config is on strike");\n`,
  });
  await server.api("POST", `/apps/${app.id}/stop`);
  await builder.open(app);
  await expect(page.getByRole("alert")).toContainText("The app is not running");
  await expect(page.getByText("This config is on strike")).toBeVisible();
  await builder.button("Undo").click();
  await builder.expectApp("Habits");
  await builder.preview.getByText("Count 0").click();
});
