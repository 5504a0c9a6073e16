import { readFileSync } from "node:fs";
import { say } from "../support/model";
import { expect, test } from "../support/test";

/** An ACP agent that makes a plan, asks for permission, and says what the answer was. */
const ASKER = readFileSync(new URL("../../crates/takeback/tests/server/fake_agent.mjs", import.meta.url), "utf8");

test.use({ settings: { TAKEBACK_PERMISSIONS: "ask" } });

test("the agent and the model can be changed mid-app, and an agent can ask for permission @slow", async ({
  builder,
  model,
  page,
  server,
}) => {
  server.configure(`[agents.asker]
label = "Careful agent"
command = ["node", "--input-type=module", "--eval", ${JSON.stringify(ASKER)}]
dialects = ["chat_completions"]
state = ".asker"
`);
  await server.restart();
  await builder.open(await server.newApp());

  await builder.button("Change agent").click();
  await expect(page.getByRole("menuitem", { name: /^Claude/ })).toBeDisabled();
  await page.getByRole("menuitem", { name: "Careful agent" }).click();
  await expect(builder.button("Change agent")).toHaveText("Careful agent");
  await builder.send("do it");
  await expect(page.getByRole("alert")).toContainText("Do it");
  await builder.expectInChat("Ask first");
  await builder.button("Allow").click();
  await builder.expectInChat("You allowed: Do it");
  await builder.expectInChat(/^yes in/);

  await model.queue(say("OK"), say("Back again."));
  await builder.choose("Change agent", "Takeback");
  await builder.button("Change model").click();
  await page.getByLabel("Model name").fill("another-model");
  await builder.button("Test and save").click();
  await builder.expectInChat("another-model");
  await builder.send("hello");
  await builder.expectInChat("Back again.");
});
