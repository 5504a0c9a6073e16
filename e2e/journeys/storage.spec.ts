import type { Page } from "@playwright/test";
import { APP, rewrite } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { say } from "../support/model";
import type { App } from "../support/server";
import { expect, test } from "../support/test";
import { AppApi, addTodos, expectTodos, MIGRATION, todoApp } from "../support/todos";

const OLD = todoApp({ heading: "Old" });
const RENAMED = todoApp({ heading: "New", field: "title", load: MIGRATION });

test("undoing a colour keeps what was typed, and undoing a migration does not", async ({ context, model, server }) => {
  const appApi = new AppApi(server, model, await server.newApp({ [APP]: OLD }));
  const tab = await appApi.open(context);
  await addTodos(tab, "Milk", "Eggs");

  await model.queue(...rewrite(APP, todoApp({ heading: "Blue" })), { parts: ["hold", { text: "Blue now." }] });
  const coloured = appApi.post("turns?wait=true", { prompt: "blue" });
  await expectTodos(tab, "Blue", ["Milk", "Eggs"]);
  await addTodos(tab, "During");
  await model.held();
  await model.release();
  await coloured;
  await addTodos(tab, "After");
  const typed = ["Milk", "Eggs", "During", "After"];

  await tab.evaluate(() => Object.assign(window, { isSamePage: true }));
  expect(await appApi.move("undo")).toMatchObject([{ restored: false }]);
  await expectTodos(tab, "Old", typed);
  expect(await tab.evaluate("window.isSamePage"), "it was a hot update").toBe(true);

  // The shape stays, so only the load's own write can tell that this turn changed the data.
  const shouted = typed.map((todo) => todo.toUpperCase());
  await appApi.turn(todoApp({ heading: "Loud", load: "saved.map((it) => ({ ...it, text: it.text.toUpperCase() }))" }));
  await expectTodos(tab, "Loud", shouted);
  await appApi.expectSaved("MILK");
  const second = await appApi.open(context);
  await addTodos(second, "LAST");
  await appApi.expectSaved("LAST");
  const [undone] = await appApi.move("undo");
  expect(undone).toMatchObject({ restored: true, reason: "A turn had changed it." });
  await expectTodos(tab, "Old", typed);
  await expectTodos(second, "Old", typed);
  await second.close();

  await appApi.post("data/restore", { snapshots: [undone?.other] });
  await expectTodos(tab, "Old", [...shouted, "LAST"]);
  await appApi.move("redo");
  await expectTodos(tab, "Loud", [...shouted, "LAST"]);
  await addTodos(tab, "KEPT");
  expect(await appApi.move("undo", "keep")).toMatchObject([{ restored: false }]);
  await expectTodos(tab, "Old", [...shouted, "LAST", "KEPT"]);
});

test("each device follows with its own data, however long it was closed @slow", async ({
  browser,
  context,
  model,
  server,
}) => {
  const appApi = new AppApi(server, model, await server.newApp({ [APP]: OLD }));
  const phone = await browser.newContext({ userAgent: "Mozilla/5.0 (iPhone) Safari/604.1" });
  const [desk, hand] = [await appApi.open(context), await appApi.open(phone)];
  await addTodos(desk, "Desk");
  await addTodos(hand, "Phone");
  const { sha } = await appApi.turn(RENAMED);
  await expectTodos(desk, "New", ["Desk"]);
  await expectTodos(hand, "New", ["Phone"]);
  await addTodos(hand, "Sent");
  await appApi.expectSaved("Sent");
  // A file of the preview has its storage, and none of the script: the server hears nothing of this row.
  await hand.goto(`${appApi.app.preview_url}src/main.tsx`);
  await hand.evaluate(() => {
    localStorage.todos = JSON.stringify([...JSON.parse(localStorage.todos), { id: 9, title: "Unsent" }]);
  });
  await hand.close();

  expect(await appApi.move("undo")).toMatchObject([{ restored: true }, { restored: true }]);
  await expectTodos(desk, "Old", ["Desk"]);
  await server.restart();
  expect(await appApi.devices()).toContainEqual(
    expect.objectContaining({ label: "Safari on iPhone", awaits_restore: true }),
  );
  // The cookie is the same at every app, so a maker who could read it here could pass for the phone elsewhere.
  const cookie = (await phone.cookies()).find(({ name }) => name === "takeback-device");
  expect(JSON.stringify(await appApi.devices())).not.toContain(cookie?.value ?? "");
  const reopened = await appApi.open(phone);
  await expectTodos(reopened, "Old", ["Phone"]);
  await appApi.move("redo");
  await expectTodos(reopened, "New", ["Phone", "Sent", "Unsent"]);
  await expectTodos(desk, "New", ["Desk"]);
  await reopened.close();

  await appApi.post("pause");
  await addTodos(desk, "Asleep");
  await appApi.expectSaved("Asleep");
  expect(await server.stateOf(appApi.app), "saving wakes nothing").toBe("paused");

  const rotated = await appApi.post<App>("rotate-preview");
  await expectTodos(await appApi.open(context, rotated), "New", ["Desk", "Asleep"]);
  const { versions } = await appApi.get<{ versions: { sha: string; parent: string }[] }>("history");
  const old = { sha: versions.find((version) => version.sha === sha)?.parent };
  const run = await appApi.open(phone, await appApi.post<App>("runs", old));
  await expectTodos(run, "Old", ["Phone"]);
  await addTodos(run, "Throwaway");
  await run.reload();
  await expectTodos(run, "Old", ["Phone", "Throwaway"]);
  const fork = await appApi.post<App>("fork", old);
  await expectTodos(await appApi.open(phone, fork), "Old", ["Phone"]);
  await phone.close();
});

test("a move's note warns of rows that the code can't read, and its offer ends with the next turn @slow", async ({
  builder,
  model,
  page,
  server,
}) => {
  const appApi = new AppApi(server, model, await server.newApp({ [APP]: OLD }));
  await builder.open(appApi.app);
  await addTodos(builder.preview, "Milk");
  await appApi.expectSaved("Milk");
  await appApi.turn(RENAMED);
  await appApi.expectSaved("title");
  await builder.button("Undo").click();
  await builder.button("Keep the data I had instead").click();
  await expect(page.getByRole("dialog")).toContainText("todos[].text is gone");
  await builder.button("Use it anyway").click();
  await expectTodos(builder.preview, "Old", [""]);
  await builder.button("Put back what was there").click();
  await expectTodos(builder.preview, "Old", ["Milk"]);

  await appApi.turn(todoApp({ heading: "New", field: "title", row: "{todo.title ?? todo.text}" }));
  await expectTodos(builder.preview, "New", ["Milk"]);
  await addTodos(builder.preview, "Eggs");
  await appApi.expectSaved("Eggs");

  await page.setViewportSize({ width: 390, height: 760 });
  await page.getByRole("tab", { name: "Preview" }).click();
  await builder.button("Undo").click();
  // A trial click fails if anything lies over its target.
  await builder.button("Open the chat").hover();
  for (const name of ["Redo", "Reload the app", "Console"]) await builder.button(name).click({ trial: true });
  await builder.button("Open the chat").click();
  await expect(builder.button("Dismiss")).toBeHidden();
  const note = builder.chat.getByRole("note").last();
  await expect(note).toContainText("may not be able to read that data: todos[].text is missing from some entries");
  await page.reload();
  await expect(note.getByRole("button")).toHaveText("Restore this version's data instead");
  await expectAccessible(page);

  await appApi.turn(todoApp({ heading: "Third" }));
  await builder.expectInChat("Saved as version 4");
  await expect(note.getByRole("button")).toBeHidden();
});

test("the Data tab shows what each browser holds @slow", async ({ browser, builder, model, page, server }) => {
  const appApi = new AppApi(server, model, await server.newApp({ [APP]: OLD }));
  await builder.open(appApi.app);
  await addTodos(builder.preview, "<b>Milk</b>", "Eggs");
  await page.getByRole("tab", { name: "Data", exact: true }).click();
  await page.getByRole("tab", { name: "Browser", exact: true }).click();
  const rows = page.getByRole("region", { name: "todos in localStorage" }).getByRole("row");
  await expect(rows).toContainText(["text", "<b>Milk</b>", "Eggs"]);

  const phone = await browser.newContext({ userAgent: "Mozilla/5.0 (iPhone) Safari/604.1" });
  await addTodos(await appApi.open(phone), "Tea");
  await page.getByText("Safari on iPhone").click();
  await expect(rows).toContainText(["text", "Tea"]);
  await page.keyboard.press("ArrowDown");
  await expect(rows).toContainText(["text", "<b>Milk</b>", "Eggs"]);
  await expectAccessible(page);
  await phone.close();
});

/** Its script runs before any module, and opens the database at `version`. */
function pageWithDatabase(version: number, upgrade: string) {
  return `<!doctype html><html lang="en"><h1>Loading</h1><script>
    const request = indexedDB.open("album", ${version});
    request.onupgradeneeded = () => { const db = request.result; ${upgrade} };
    request.onerror = () => (document.querySelector("h1").textContent = request.error.name);
    request.onsuccess = () => { window.db = request.result; document.querySelector("h1").textContent = "Version ${version}"; };
  </script><script type="module"></script></html>`;
}

const inDatabase = (tab: Page, body: string) =>
  tab.evaluate(`(async () => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const transaction = db.transaction([...db.objectStoreNames], "readwrite");
    const [photos, notes] = ["photos", "notes"].map((name) => transaction.objectStore(name));
    ${body}
  })()`);

test("IndexedDB and sessionStorage come back whole, and storage past the limit is left alone @slow", async ({
  context,
  model,
  server,
}) => {
  const create = `db.createObjectStore("photos", { keyPath: "meta.id", autoIncrement: true })
    .createIndex("tags", "tags", { multiEntry: true }); db.createObjectStore("notes");`;
  const appApi = new AppApi(server, model, await server.newApp({ "index.html": pageWithDatabase(1, create) }));
  const tab = await appApi.open(context);
  await expect(tab.getByRole("heading")).toHaveText("Version 1");
  await inDatabase(
    tab,
    `sessionStorage.draft = "half \\ud83d";
     photos.add({ tags: ["sea", "sun"], at: new Date(5), file: new Blob(["pixels"], { type: "image/png" }),
                  sizes: new Map([["w", new Uint16Array([640])]]) });
     photos.delete(await done(photos.add({})));
     notes.put("Remember", [new Date(7), "a"]);`,
  );
  await appApi.expectSaved("Remember");

  const wipe = `request.transaction.objectStore("photos").clear(); db.createObjectStore("more"); sessionStorage.draft = "";`;
  await model.queue(...rewrite("index.html", pageWithDatabase(2, wipe)), say("Done."));
  await appApi.post("turns?wait=true", { prompt: "upgrade" });
  await expect(tab.getByRole("heading")).toHaveText("Version 2");
  await appApi.move("undo");
  await expect(tab.getByRole("heading")).toHaveText("Version 1");
  const found = await inDatabase(
    tab,
    `const photo = await done(photos.index("tags").get("sun"));
     const [note, next] = [await done(notes.get([new Date(7), "a"])), await done(photos.add({}))];
     return [[...db.objectStoreNames], photo.meta.id, next, note, photo.at.getTime(), photo.file.type,
             await photo.file.text(), photo.sizes.get("w")[0], sessionStorage.draft === "half \\ud83d"];`,
  );
  expect(found).toEqual([["notes", "photos"], 1, 3, "Remember", 5, "image/png", "pixels", 640, true]);

  await inDatabase(tab, `await done(notes.put(new Blob([new Uint8Array(17 << 20)]), "film"));`);
  await expect.poll(async () => (await appApi.devices())[0]?.problem).toBe("it is over the limit of 16 MiB");
  expect(await appApi.move("undo", "restore")).toMatchObject([
    { restored: false, reason: expect.stringContaining("16 MiB") },
  ]);
  await expect(tab.getByRole("heading")).not.toHaveText("Version 1");
  await appApi.move("redo", "restore");
  await expect(tab.getByRole("heading")).toHaveText("Version 1");
  expect(await inDatabase(tab, `return (await done(notes.get("film"))).size`)).toBe(17 << 20);
});

test("a redacted key leaves the storage of an open page, and does not come back @slow", async ({
  context,
  model,
  server,
}) => {
  const key = "sk-dummy-7Hq2Lm9Xv4Rt8Zw1";
  const appApi = new AppApi(server, model, await server.newApp({ [APP]: OLD }));
  const tab = await appApi.open(context);
  await addTodos(tab, "Milk", key);
  await appApi.expectSaved(key);

  const { remains } = await appApi.post<{ remains: string[] }>("redact", { text: key });
  expect(remains).toEqual([expect.stringContaining("as soon as the preview is open")]);
  await expectTodos(tab, "Old", ["Milk", "aa-aaaaa-1aa1aa1aa1aa1aa1"]);
  await addTodos(tab, "Eggs");
  await appApi.expectSaved("Eggs");
  expect(await appApi.post("redact", { text: key })).toMatchObject({ found: false, remains: [] });
});
