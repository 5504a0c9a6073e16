import { say } from "../support/model";
import { expect, test } from "../support/test";

const ROUTES = `import { Hono } from "hono";
import { askStreaming } from "./services/ai";
export default new Hono().basePath("/api").post("/ask", async (c) => askStreaming(c, await c.req.json()));`;

const PAGE = `import { useState } from "react";
import { stream } from "./kit/api";
import { Form } from "./kit/Form";
import { Field } from "./kit/fields";
export default function App() {
  const [answer, setAnswer] = useState("");
  return (
    <main>
      <Form action="Ask" onSubmit={(values) => stream("/api/ask", values, setAnswer)}>
        <Field label="Question" name="prompt" />
      </Form>
      <output>{answer}</output>
    </main>
  );
}`;

test("an app shows the model's answer as it comes, and says when a visitor has had their share @slow", async ({
  builder,
  model,
  server,
}) => {
  const app = await server.newApp();
  const { preview } = builder;
  async function ask(question: string) {
    await preview.getByLabel("Question").fill(question);
    await preview.getByRole("button", { name: "Ask" }).click();
  }
  await server.api("POST", `/apps/${app.id}/services/ai`);
  await server.api("PUT", `/apps/${app.id}/ai/limits`, { day_tokens: 100_000, visitor_requests: 2 });
  await server.writeFile(app, "server/api.ts", ROUTES);
  await server.writeFile(app, "src/App.tsx", PAGE);
  await builder.open(app);

  await model.queue({ parts: [{ text: "Stone" }, "hold", { text: "ware" }] }, say("<b>Celadon</b>"));
  await ask("Which clay?");
  await expect(preview.getByRole("status")).toHaveText("Stone");
  await model.release();
  await expect(preview.getByRole("status")).toHaveText("Stoneware");
  await expect(preview.getByLabel("Question")).toHaveValue("");
  await ask("Which glaze?");
  await expect(preview.getByRole("status")).toHaveText("<b>Celadon</b>");
  await expect(preview.getByLabel("Question")).toHaveValue("");
  await ask("Which kiln?");
  await expect(preview.getByRole("alert")).toContainText("as much as one person may");
});
