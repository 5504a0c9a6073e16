import { readFile } from "node:fs/promises";
import { expectAccessible } from "../support/axe";
import { expect, test } from "../support/test";

test("a table's rows are added, edited, imported, filtered, exported and deleted", async ({
  builder,
  page,
  server,
}) => {
  const app = await server.newApp();
  const sql = (sql: string) => server.api("POST", `/apps/${app.id}/database/query`, { sql });
  await server.api("POST", `/apps/${app.id}/database`, {});
  await sql("create table items (id serial primary key, code text not null, price numeric)");
  await builder.open(app);
  await page.getByRole("tab", { name: "Data", exact: true }).click();
  const dialog = page.getByRole("dialog");
  const field = (name: string) => dialog.getByRole("textbox", { name });
  const press = (name: string) => dialog.getByRole("button", { name, exact: true }).click();
  const rows = page.getByRole("region", { name: "Rows of items" }).locator("tbody tr");
  const choose = (text: string) =>
    dialog
      .locator("[type=file]")
      .setInputFiles({ name: `${text.length}.csv`, mimeType: "", buffer: Buffer.from(text) });

  await builder.button("Add row").click();
  await field("code").fill("007");
  await expectAccessible(page);
  await press("Add");
  await expect(rows).toHaveText([/1007null$/]);

  await rows.getByText("null").click();
  await page.keyboard.type("4.50");
  await sql("update items set code = '008'");
  await press("Save");
  await expect(dialog.getByRole("alert")).toContainText("has changed this row");
  await press("Load the row as it is now");
  await expect(field("code")).toHaveValue("008");
  await press("Save");
  await expect(rows).toHaveText([/10084\.50$/]);

  await builder.button("Import").click();
  await choose("Code;Price\r\n=1+1;cheap\r\n");
  await press("Import");
  await expect(dialog.getByRole("alert")).toContainText("Row 2, column “price”");
  await choose("ID;Code;Price\r\n7;=1+1;9,5\r\n8;tea;1\r\n");
  await press("Import");
  await expect(page.getByText("2 rows added.")).toBeVisible();

  await builder.button("Filter").click();
  await dialog.getByLabel("Column").selectOption("price");
  await dialog.getByLabel("Test").selectOption("is more than");
  await field("Value").fill("2");
  await press("Apply");
  await builder.button("Sort by column 2").click();
  await builder.button("Sort by column 2").click();
  await expect(rows).toHaveText([/=1\+1/, /008/]);
  const download = page.waitForEvent("download");
  await builder.choose("Export", "CSV");
  expect(await readFile(await (await download).path(), "utf8")).toBe(
    "\ufeffid,code,price\r\n7,'=1+1,9.5\r\n1,'008,4.50\r\n",
  );

  await page.getByLabel("Select all rows on this page").check();
  await expectAccessible(page);
  await builder.button("Delete").click();
  await expect(dialog).toContainText("Delete 2 rows?");
  await press("Delete");
  await expect(page.getByText("No row passes the filters")).toBeVisible();
  await builder.button("Put it back").click();
  await expect(rows).toHaveCount(2);
});
