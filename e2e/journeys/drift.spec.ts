import { APP, rewrite } from "../support/apps";
import { say, tool } from "../support/model";
import { expect, test } from "../support/test";
import { AppApi, addTodos, expectTodos, MIGRATION, todoApp } from "../support/todos";

const TODOS = ["Milk", "Eggs", "Bread"];

test.use({ settings: { TAKEBACK_CHECKS: "on" } });

test("a renamed field is caught, and undo and redo take the rows along @slow", async ({ builder, model, server }) => {
  const appApi = new AppApi(server, model, await server.newApp({ [APP]: todoApp({ heading: "Old" }) }));
  await builder.open(appApi.app);
  await addTodos(builder.preview, ...TODOS);
  await appApi.expectSaved("Bread");

  // The repair migrates the rows, but the list is a consumer that it misses.
  const missed = todoApp({ heading: "New", field: "title", load: MIGRATION, row: "{todo.text}" });
  await model.queue(...rewrite(APP, todoApp({ heading: "New", field: "title" })), say("Renamed."));
  await model.queue(...rewrite(APP, missed), say("Migrated."), say("I see no fault."));
  await builder.send("call it a title");
  await builder.expectSaved(2);
  await builder.expectInChat("3 saved todos have text, but the app now reads title.");
  await builder.expectInChat("3 saved todos lose text on loading, but the app still reads it.");
  expect((await model.requests()).at(-1)).toMatch(/\[data\] src\/App.tsx:\d+: 3 saved todos have `text`/);
  await expectTodos(builder.preview, "New", ["", "", ""]);

  await builder.button("Undo").click();
  await expectTodos(builder.preview, "Old", TODOS);
  await builder.button("Redo").click();
  await expectTodos(builder.preview, "New", ["", "", ""]);
  await appApi.expectSaved('"columns":["id","title"]');
});

test("only data that is lost or unreadable is reported @slow", async ({ context, model, server }) => {
  const appApi = new AppApi(server, model, await server.newApp());
  const findings = async (...sources: string[]) => {
    const { checks, repairs } = await appApi.turn(...sources);
    return { repairs, data: checks.find(({ name }) => name === "data")?.status };
  };
  expect(await findings(todoApp({ heading: "Old", savesOnlyOnAdd: true }))).toEqual({ repairs: 0, data: undefined });
  const tab = await appApi.open(context);
  await addTodos(tab, ...TODOS);
  await appApi.expectSaved("Bread");

  const optional = todoApp({ heading: "Due", row: "{todo.text}{todo.due && <b>{todo.due}</b>}", savesOnlyOnAdd: true });
  expect(await findings(optional)).toEqual({ repairs: 0, data: "pass" });
  const migrated = todoApp({ heading: "New", field: "title", load: MIGRATION, savesOnlyOnAdd: true });
  expect(await findings(migrated)).toEqual({ repairs: 0, data: "pass" });
  // The rows are migrated in memory only. The page shows them because it reloads, both ways.
  await expectTodos(tab, "New", TODOS);
  expect(await appApi.move("undo")).toMatchObject([{ restored: false }]);
  await expectTodos(tab, "Due", TODOS);
  await appApi.move("redo");
  await expectTodos(tab, "New", TODOS);
  await addTodos(tab, "Tea");
  await appApi.expectSaved("Tea");

  // The open preview runs the draft that wipes its rows, and gets them back for the repaired code.
  const wipes = todoApp({ heading: "Draft", field: "name", load: "saved.filter((todo) => todo.name)" });
  const throws = todoApp({ heading: "Draft", field: "name", row: "{todo.name.trim()}" });
  const load = "saved.map(({ title, ...todo }) => ({ name: title, ...todo }))";
  expect(await findings(wipes, throws, todoApp({ heading: "Mended", field: "name", load }))).toEqual({
    repairs: 2,
    data: "pass",
  });
  const told = (await model.requests()).at(-1);
  expect(told).toContain("Opening the app deletes 4 saved todos.");
  expect(told).toContain("With its saved data, the app fails as it opens");
  await expectTodos(tab, "Mended", [...TODOS, "Tea"]);
});

function notesApp(field: string) {
  return `import { useEffect, useState } from "react";

export default function App() {
  const [notes, setNotes] = useState<Record<string, string>[]>([]);
  useEffect(() => {
    const opening = indexedDB.open("pad");
    opening.onupgradeneeded = () => opening.result.createObjectStore("notes").put({ body: "Call " + Date.now() }, 1);
    opening.onsuccess = () => {
      const reading = opening.result.transaction("notes").objectStore("notes").getAll();
      reading.onsuccess = () => setNotes(reading.result);
    };
  }, []);
  return <h1>Notes {notes.map((note) => note.${field})}</h1>;
}
`;
}

test("rows in IndexedDB are checked too @slow", async ({ context, model, server }) => {
  const appApi = new AppApi(server, model, await server.newApp({ [APP]: notesApp("body") }));
  await appApi.open(context);
  await appApi.expectSaved("Call");
  const { status, checks } = await appApi.turn(notesApp("content"));
  expect(status).toBe("accepted");
  expect(checks.find(({ name }) => name === "data")).toMatchObject({
    name: "data",
    status: "warn",
    detail: "1 saved note has `body`, but the app now reads `content`.",
  });
});

test.describe(() => {
  test.use({ settings: {} });

  test("the agent's browser is one more device @slow", async ({ model, server }) => {
    const seeding = todoApp({ heading: "Old", load: `saved.length ? saved : [{ id: 0, text: "Try " + Date.now() }]` });
    const appApi = new AppApi(server, model, await server.newApp({ [APP]: seeding }));
    async function look(...before: ReturnType<typeof rewrite>) {
      await model.queue(...before, { parts: [tool("mcp__takeback__navigate", {})] }, say("Seen."));
      await appApi.post("turns?wait=true", { prompt: "have a look" });
      return (await model.requests())
        .at(-1)
        ?.match(/try \d+/gi)
        ?.at(-1);
    }
    const first = await look();
    expect(first).toMatch(/^Try/);
    const load = "saved.map((todo) => ({ ...todo, text: todo.text.toUpperCase() }))";
    expect(await look(...rewrite(APP, todoApp({ heading: "Loud", load })))).toBe(first?.toUpperCase());

    expect(await appApi.move("undo")).toEqual([]);
    await appApi.post("rebuild");
    expect(await look()).toBe(first);
  });
});
