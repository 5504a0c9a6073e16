import { APP, rewrite } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { say, tool, write } from "../support/model";
import { expect, test } from "../support/test";

const ROUTES = `import { sql } from "drizzle-orm";
import { Hono } from "hono";
import { db } from "../src/db";

export default new Hono().get("/api/count", async (c) => c.json((await db.execute(sql\`table todos\`)).rowCount));
`;
const PAGE = `const count = await (await fetch("/api/count")).json();

export default function App() {
  return <h1>{count} todos</h1>;
}
`;
const MIGRATION = `create table todos (id serial primary key, text text not null, done boolean, tags jsonb);
insert into todos (text) select '<b>Todo</b> ' || n from generate_series(1, 60) n;
create table "it's ""odd\\" (at point);
`;

test("a database is added, browsed, queried and restored @slow", async ({ builder, model, page, server }) => {
  const app = await server.newApp();
  await builder.open(app);
  const open = (name: string) => page.getByRole("tab", { name, exact: true }).click();
  const rows = page.getByRole("region", { name: "Rows of todos" }).getByRole("row");
  async function runSql(sql: string) {
    await open("SQL");
    const box = page.getByRole("textbox", { name: "SQL" });
    await box.fill(sql);
    await box.press("Control+Enter");
  }
  async function expectTodos(count: number) {
    await open("Preview");
    await builder.expectApp(`${count} todos`);
    await open("Data");
  }

  await open("Data");
  await builder.button("Add a database").click();
  await expect(page.getByText("The database has no tables yet")).toBeVisible();
  await builder.expectHead(1);

  await model.queue(
    { parts: [write("src/db/migrations/0001_todos.sql", MIGRATION), tool("shell", { command: "npm run db:migrate" })] },
    ...rewrite("server/api.ts", ROUTES),
    ...rewrite(APP, PAGE),
    say("Done."),
  );
  await builder.send("Keep my todos");
  await builder.expectSaved(2);
  await expect(page.getByText("No rows yet")).toBeVisible();
  await page.getByRole("radio", { name: "todos 60" }).click();
  await expect(rows).toHaveCount(51);
  await builder.button("Later rows").click();
  await expect(page.getByText("51 to 60 of 60 rows")).toBeVisible();
  await expectAccessible(page);
  await builder.button("Open row 60").click();
  await expect(page.getByRole("dialog").getByRole("textbox", { name: "text" })).toHaveValue("<b>Todo</b> 60");
  await page.keyboard.press("Escape");

  await runSql("select nothing from todos");
  await expect(page.getByRole("alert")).toContainText('column "nothing" does not exist');
  await runSql("delete from todos");
  await expect(page.getByText("60 rows changed")).toBeVisible();
  await builder.button("Put it back").click();
  await expectTodos(60);
  await runSql("delete from todos where id > 2");
  await expect(page.getByText("58 rows changed")).toBeVisible();

  await server.api("POST", `/apps/${app.id}/exec`, { command: 'psql -c "update todos set done = true"' });
  await builder.button("Undo").click();
  await builder.expectInChat("2 rows of todos have no place in this version; Redo brings them back.");
  await builder.button("See the rows left behind").click();
  await expect(page.getByRole("dialog")).toContainText("This version has no such table.");
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await open("Tables");
  await expect(page.getByText("The database has no tables yet")).toBeVisible();
  await builder.button("Redo").click();
  await expectTodos(2);

  await open("Snapshots");
  await expectAccessible(page);
  const snapshots = page.getByRole("list", { name: "Snapshots" }).getByRole("listitem");
  const slip = snapshots.filter({ hasText: "Before SQL was run" }).first();
  await expect(slip).toContainText("delete from todos where id > 2");
  await slip.getByRole("button", { name: "Look inside" }).click();
  const inside = page.getByRole("dialog");
  await inside.getByRole("radio", { name: "todos 60" }).click();
  await expect(inside).toContainText("The first 50 of 60 rows");
  await expectAccessible(page);
  const download = page.waitForEvent("download");
  await inside.getByRole("link", { name: "Download all of it" }).click();
  expect((await download).suggestedFilename()).toMatch(/^database-.*\.sql$/);
  await inside.getByRole("button", { name: "Restore" }).click();
  await expectTodos(60);

  await server.api("POST", `/apps/${app.id}/exec`, { command: "truncate -s 500M /data/video" });
  await builder.button("App actions").click();
  await page.getByRole("menuitem", { name: "Rebuild its sandbox" }).click();
  await expect(page.getByRole("dialog", { name: "Rebuild and lose this?" })).toContainText("/data/video");
  await builder.button("Cancel").click();

  // An open transaction keeps a snapshot from being taken, and nothing is restored over data that none holds.
  const command = `(echo "delete from todos; begin; lock todos; select 'locked';"; sleep 600) | psql >/tmp/said 2>&1 &
    until grep -q locked /tmp/said; do sleep 0.1; done`;
  await server.api("POST", `/apps/${app.id}/exec`, { command });
  await builder.button("Undo").click();
  await builder.button("Go there without the data").click();
  await builder.expectHead(1);
});
