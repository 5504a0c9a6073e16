import { APP, appTitled, rewrite } from "../support/apps";
import { say, tool } from "../support/model";
import { expect, test } from "../support/test";

test("a stopped turn leaves the app as it was, and its work can be kept", async ({ builder, model, page, server }) => {
  const app = await server.newApp({ [APP]: appTitled("Habits") });
  await builder.open(app);
  await builder.expectInChat("What would you like to change?");
  const slow = tool("shell", { command: "sleep 600" });
  await model.queue(...rewrite(APP, appTitled("Half done")), { parts: [slow] });
  await builder.send("change everything");
  await builder.expectApp("Half done");
  const command = builder.chat.getByRole("listitem").filter({ hasText: "sleep 600" });
  await expect(command).toBeVisible();
  await builder.button("Stop").click();
  await builder.expectInChat("You stopped this turn");
  await builder.expectApp("Habits");
  await expect(command).toHaveText(/Stopped$/);

  await builder.button("Keep it anyway").click();
  await builder.expectApp("Half done");
  await builder.expectInChat("You kept its work");
  await builder.button("Back to where I was").click();
  await builder.expectApp("Habits");

  await test.step("after later changes, it first says what will go", async () => {
    await server.writeFile(app, APP, appTitled("Later"));
    await builder.expectHead(3);
    await expect(builder.button("Back to where I was")).toBeHidden();
    await builder.button("Keep it anyway").click();
    await expect(page.getByRole("dialog", { name: "Set aside 1 later version?" })).toContainText(`Edit ${APP}`);
    await builder.button("Set aside and keep it").click();
    await builder.expectApp("Half done");
    await builder.button("Back to where I was").click();
    await builder.expectApp("Later");
  });
});

test("a model that is down or cuts off, and a server that dies, each say so and lose nothing @slow", async ({
  builder,
  model,
  server,
}) => {
  await builder.open(await server.newApp());
  await model.rules({ otherwise: { error: { status: 503, message: "Back soon", retry_after: 0 } } });
  await builder.send("a habit tracker");
  await builder.expectInChat("Waiting for the model");
  await builder.expectInChat("The model is down or overloaded");

  await model.rules({ otherwise: { parts: [{ text: "I will start by" }], ending: "cut_off" } });
  await builder.button("Try again").click();
  await builder.expectInChat("cut off before it was finished");

  await model.queue(...rewrite(APP, appTitled("Habits")), { parts: ["hold"] });
  await builder.button("Try again").click();
  await model.held();
  await server.restart("SIGKILL");
  await builder.expectInChat("The server shut down during this turn");

  await model.queue(say("Done."));
  await builder.button("Continue").click();
  await builder.expectInChat("Put back the work so far");
  // The work that was put aside is version 1.
  await builder.expectSaved(2);
  await builder.expectApp("Habits");
  await expect(builder.chat.getByText("a habit tracker")).toHaveCount(4);
});

test("markup from the maker, the model or a tool stays text", async ({ builder, model, page, server }) => {
  const markup = `<img src="x" onerror="document.title='ran'">`;
  const links = `[a link](javascript:alert(1)) ![a picture](${model.url}/picture.png)`;
  await model.queue({ parts: [tool("shell", { command: "echo '<h6>loud</h6>'" })] }, say(`Look: ${markup} ${links}`));
  await builder.open(await server.newApp());
  await builder.send(`Explain ${markup}`);
  await builder.expectInChat("Nothing changed");
  await builder.chat.getByRole("listitem").getByText("echo").click();

  await builder.expectInChat(`Explain ${markup}`);
  await builder.expectInChat(`Look: ${markup}`);
  await expect(builder.chat.locator("pre")).toContainText("<h6>loud</h6>");
  await expect(builder.chat.locator("img, h6, [href^=javascript]")).toHaveCount(0);
  await expect(page).not.toHaveTitle("ran");
});
