import { APP, appTitled, build } from "../support/apps";
import { expect, test } from "../support/test";

const FAULTY = `function explode() {
  throw new Error("Boom <b>now</b>");
}

export default function App() {
  return (
    <main>
      <h1>Faulty</h1>
      <button type="button" onClick={explode}>Throw</button>
      <button type="button" onClick={() => Promise.reject(new Error("Broken promise"))}>Reject</button>
    </main>
  );
}
`;

const ROUTES = `import { Hono } from "hono";

export default new Hono().get("/api/orders", () => {
  throw new Error("No orders today");
});
`;
const CAREFUL = `export default function App() {
  return <button type="button" onClick={() => fetch("/api/orders").catch(() => {})}>Load</button>;
}
`;

test("an error in the preview goes to the agent in one click, with its trace @slow", async ({
  builder,
  model,
  page,
  server,
}) => {
  const app = await server.newApp({ [APP]: FAULTY });
  await builder.open(app);
  const offer = page.getByRole("alert");

  await builder.preview.getByText("Reject").click();
  await expect(offer).toContainText("Broken promise");
  await builder.button("Ignore this error").click();
  await builder.preview.getByText("Reject").click();
  await builder.preview.getByText("Throw").click();
  await expect(offer).toContainText("Boom <b>now</b>");
  expect(await model.requests()).toEqual([]);

  await model.queue(...build("Mended"));
  await builder.button("Fix this").click();
  await builder.expectSaved(2);
  await builder.expectApp("Mended");
  await expect(offer).toBeHidden();
  const [request] = await model.requests();
  expect(request).toContain("at explode (src/App.tsx");
  expect(request).not.toContain(new URL(app.preview_url).host);

  await test.step("Vite's overlay is offered too, until the code is mended", async () => {
    await server.writeFile(app, APP, `import "./missing";\n${appTitled("Mended")}`);
    await expect(offer).toContainText("./missing");
    await builder.button("Undo").click();
    await builder.expectHead(2);
    await expect(offer).toBeHidden();
  });

  await test.step("a route that fails is offered with the server's trace, though the page handles it", async () => {
    await server.api("POST", `/apps/${app.id}/database`, { scaffold: true });
    await server.writeFile(app, "server/api.ts", ROUTES);
    await server.writeFile(app, APP, CAREFUL);
    await expect(async () => {
      await builder.preview.getByText("Load").click();
      await expect(offer).toContainText("answered /api/orders with status 500", { timeout: 10_000 });
    }).toPass();
    await model.queue(...build("Mended again"));
    await builder.button("Fix this").click();
    await builder.expectApp("Mended again");
    await expect(builder.button("Stop")).toBeHidden();
    await expect(offer).toBeHidden();
    expect((await model.requests()).at(-1)).toMatch(/No orders today[\s\S]*server\/api\.ts:4/);
  });

  await test.step("only the preview is heard, and a flood from it is one short offer", async () => {
    const fault = { type: "takeback:fault", message: "From elsewhere", trace: "" };
    await page.evaluate((data) => postMessage(data), fault);
    await builder.preview.locator("body").evaluate((_, data) => {
      for (let n = 0; n < 500; n++) parent.postMessage({ ...data, message: `Flood ${n} ${"x".repeat(10_000)}` }, "*");
    }, fault);
    await expect(offer.getByText("Flood")).toHaveText(/^Flood 0 x{192}$/);
  });
});

test("an error that the preview meets as it opens is traced to its version @slow", async ({
  builder,
  page,
  server,
}) => {
  const app = await server.newApp({ [APP]: appTitled("Sound") });
  await server.writeFile(app, APP, `JSON.parse("Boom");\n${appTitled("Sound")}`);
  await server.writeFile(app, "notes.txt", "Later.");
  await builder.open(app);
  await page.getByRole("alert").getByRole("button", { name: "When did this break?" }).click();
  await expect(page.getByRole("dialog", { name: "It broke in version 2" })).toContainText("Boom");
});
