import { APP, appTitled, build } from "../support/apps";
import { type Reply, say, tool } from "../support/model";
import { expect, test } from "../support/test";

const WAITS: Reply = { parts: ["hold", { text: "Thought about it." }] };

test("prompts queue up, a question changes nothing, and a new conversation forgets", async ({
  builder,
  model,
  page,
  server,
}) => {
  await builder.open(await server.newApp({ [APP]: appTitled("Habits") }));
  const queue = page.getByRole("list", { name: "Queue" }).getByRole("listitem");

  await test.step("the queue", async () => {
    await model.queue(WAITS);
    await builder.send("think first");
    await model.held();
    for (const prompt of ["a second thought", "add streaks"]) {
      await expect(builder.prompt).toHaveValue("");
      await builder.prompt.fill(prompt);
      await builder.button("Queue").click();
    }
    await expect(queue).toHaveText(["a second thought", "add streaks"]);
    await builder.button("Remove waiting message 1").click();
    await expect(queue).toHaveText(["add streaks"]);
    await builder.button("Stop").click();
    await builder.expectInChat("On hold");

    await model.queue(...build("Streaks"));
    await builder.button("Carry on").click();
    await builder.expectSaved(2);
    await expect(queue).toHaveCount(0);
  });

  await test.step("a question", async () => {
    await model.queue(say("It counts days."));
    await builder.button("Ask").click();
    await builder.send("what does it do?");
    await builder.expectInChat("It counts days.");
    await builder.expectInChat("Only asking");
  });

  await test.step("a new conversation", async () => {
    expect((await model.requests()).at(-1)).toContain("add streaks");
    await builder.button("New conversation").click();
    await builder.button("Start afresh").click();
    await builder.expectInChat("The agent starts afresh");
    await model.queue(say("Hello."));
    await builder.send("who are you?");
    await builder.expectInChat("Hello.");
    expect((await model.requests()).at(-1)).not.toContain("It counts days.");
    await builder.expectApp("Streaks");
  });
});

test("a prompt whose reply was lost runs once, and a double click forks once @slow", async ({
  builder,
  model,
  page,
  server,
}) => {
  const app = await server.newApp();
  await builder.open(app);
  await model.rules({ otherwise: say("Noted.") });
  await page.route(
    "**/turns",
    async (route) => {
      // Only the browser resolves names under .localhost.
      const url = new URL(route.request().url());
      const headers = { ...(await route.request().allHeaders()), host: url.host };
      await route.fetch({ url: `http://127.0.0.1:${url.port}${url.pathname}`, headers });
      await route.abort();
    },
    { times: 1 },
  );
  await builder.send("count this once");
  await builder.expectInChat("Noted.");
  await page.reload();
  await expect(builder.prompt).toHaveValue("count this once");
  await builder.button("Send").click();
  await expect(builder.prompt).toHaveValue("");
  const turns = async () => (await server.api<{ turns: unknown[] }>("GET", `/apps/${app.id}/turns`)).turns;
  expect(await turns()).toHaveLength(1);

  await builder.send("count this once");
  await expect.poll(turns).toHaveLength(2);

  await builder.choose("App actions", "Duplicate");
  await builder.button("Duplicate").evaluate((button: HTMLElement) => [button.click(), button.click()]);
  await expect(page).not.toHaveURL(new RegExp(app.id));
  expect((await server.api<{ apps: unknown[] }>("GET", "/apps")).apps).toHaveLength(2);
});

test.describe("with a budget", () => {
  test.use({ settings: { TAKEBACK_TURN_TOKENS: "50k" } });

  test("tokens are counted for each turn and for the app, and a turn ends at its budget @slow", async ({
    builder,
    model,
    page,
    server,
  }) => {
    await builder.open(await server.newApp());
    await model.queue({ ...say("Hello."), input_tokens: 1_000, output_tokens: 200 });
    await builder.send("hello");
    await expect(builder.chat.getByRole("article")).toContainText("1.2K tokens");

    await model.queue({ parts: [tool("read_file", { path: APP })], input_tokens: 60_000, output_tokens: 0 });
    await builder.send("read it all");
    await builder.expectInChat("This turn reached a budget");
    await expect(builder.button("61.2K tokens")).toBeVisible();
    await builder.button("See the budgets").click();
    await expect(page.getByRole("dialog").getByRole("definition").filter({ hasText: "tokens" })).toHaveText(
      "50K tokens",
    );
  });
});
