import type { Page } from "@playwright/test";
import { APP, appTitled, rewrite } from "../support/apps";
import { expectAccessible } from "../support/axe";
import type { App, Server } from "../support/server";
import { expect, test } from "../support/test";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const openCode = (page: Page) => page.getByRole("tab", { name: "Code", exact: true }).click();
const row = (page: Page, name: string) => page.getByRole("treeitem", { name, exact: true });
const editorOf = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });
const exactly = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

async function sh(server: Server, app: App, command: string): Promise<string> {
  return (await server.api<{ stdout: string }>("POST", `/apps/${app.id}/exec`, { command })).stdout;
}

test("an edit is saved as a version, follows undo and turns, and is never lost", async ({
  builder,
  model,
  page,
  server,
}) => {
  const app = await server.newApp({ [APP]: appTitled("First") });
  const scripts: string[] = [];
  page.on("request", (request) => scripts.push(request.url()));
  await builder.open(app);
  await builder.expectApp("First");
  expect(scripts.join()).not.toContain("CodePanel");
  await openCode(page);

  await page.getByRole("searchbox", { name: "Search in files" }).fill(">first<");
  await page.getByRole("list", { name: "Search results" }).getByRole("link").click();
  const editor = editorOf(page, APP);
  await expect(editor).toBeFocused();
  await page.keyboard.insertText(">Second<");
  await page.keyboard.press("Control+s");
  await builder.expectHead(2);
  await builder.expectApp("Second");
  expect(scripts.join()).not.toContain("TerminalPanel");
  await expectAccessible(page);
  await builder.button("Undo").click();
  await expect(editor).toContainText(">First<");

  await model.queue(...rewrite(APP, appTitled("Third")), { parts: ["hold", { text: "Done." }] });
  await editor.press("Control+Home");
  await page.keyboard.type("// mine");
  await page.keyboard.press("Enter");
  await builder.send("retitle it");
  await model.held();
  await exactly(page, "Save").click();
  await expect(page.getByText("Not saved yet, and your text is kept")).toBeVisible();
  await model.release();
  await builder.expectSaved(3);

  await page.reload();
  await openCode(page);
  await expect(editor).toContainText("// mine");
  await exactly(page, "Save").click();
  const question = page.getByRole("dialog", { name: "This file changed meanwhile" });
  await expect(question).toContainText(">Third<");
  expect(await sh(server, app, `cat ${APP}`)).toBe(appTitled("Third"));
  await builder.button("Save mine anyway").click();
  await builder.expectHead(4);
  await expect(question).toBeHidden();
  expect(await sh(server, app, `cat ${APP}`)).toBe(`// mine\n${appTitled("First")}`);

  // Looking at code is no reason to wake the app.
  await expect(exactly(page, "Saved")).toBeVisible();
  await builder.button("What this version changed").click();
  await expect(page.getByRole("dialog")).toContainText("// mine");
  await page.keyboard.press("Escape");
  await server.api("POST", `/apps/${app.id}/pause`);
  await server.api("PATCH", `/apps/${app.id}`, { name: "Asleep" });
  await expect(page.getByRole("heading", { name: "Asleep", level: 1 })).toBeVisible();
  expect(await server.stateOf(app)).toBe("paused");
});

test("files are made, moved, uploaded and deleted, and odd ones keep their bytes @slow", async ({
  builder,
  page,
  server,
}) => {
  const app = await server.newApp();
  const odd = "$'src/<b>\\xff.sh'";
  await sh(server, app, `printf 'caf\\351\\r\\ntwo\\nthree\\r\\n' >${odd}; chmod +x ${odd}`);
  await sh(server, app, "printf 'a\\0b' >src/data.bin; yes | head -c 3M >src/huge.txt");
  await builder.open(app);
  await openCode(page);

  await row(page, "src").focus();
  await expect(row(page, "App.tsx")).toBeVisible();
  await page.keyboard.press("<");
  await page.keyboard.press("Enter");
  await expect(editorOf(page, "src/<b>\ufffd.sh")).toContainText("café");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("End");
  await page.keyboard.insertText(" é");
  await page.keyboard.press("Control+s");
  await builder.expectHead(2);
  expect(
    await sh(
      server,
      app,
      `test -x ${odd} && printf 'caf\\351\\r\\ntwo \\351\\nthree\\r\\n' | cmp - ${odd} && echo same`,
    ),
  ).toBe("same\n");

  await row(page, "data.bin").click();
  await expect(page.getByText("This file is not text")).toBeVisible();
  await row(page, "huge.txt").click();
  await expect(page.getByText("files of up to 2 MiB")).toBeVisible();

  await builder.button("New file").click();
  await page.keyboard.type("notes/页 #1.md");
  await page.keyboard.press("Enter");
  await expect(editorOf(page, "src/notes/页 #1.md")).toBeFocused();
  await page.keyboard.type("unsaved");
  await row(page, "notes").press("F2");
  await page.keyboard.type("docs");
  await page.keyboard.press("Enter");
  await expect(editorOf(page, "src/docs/页 #1.md")).toHaveText("unsaved");
  await expect(row(page, "docs")).toBeFocused();
  await builder.expectHead(4);

  const png = { name: "dot.png", mimeType: "image/png", buffer: Buffer.from(PIXEL, "base64") };
  const chooser = page.waitForEvent("filechooser");
  await builder.button("Upload files").click();
  await (await chooser).setFiles([png, { ...png, name: "other.png" }]);
  await builder.expectHead(5);
  await row(page, "dot.png").click();
  await expect(page.getByRole("img", { name: "dot.png" })).toHaveJSProperty("naturalWidth", 1);

  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["dropped"], "data.bin"));
    return transfer;
  });
  await row(page, "src").dispatchEvent("drop", { dataTransfer });
  await exactly(page, "Replace").click();
  await builder.expectHead(6);
  expect(await sh(server, app, "cat src/data.bin")).toBe("dropped");

  await row(page, "docs").press("Delete");
  await exactly(page, "Delete").click();
  await expect(row(page, "docs")).toBeHidden();
  await page.getByRole("tab", { name: "#1.md" }).click();
  await expect(page.getByText("This file was deleted after you began")).toBeVisible();

  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await openCode(page);
  await builder.button("All files").click();
  await row(page, "App.tsx").click();
  await expect(editorOf(page, APP)).toBeVisible();
  await expectAccessible(page);
});

test("the terminal runs commands in colour, outlasts an undo, and is closed to previews @slow", async ({
  builder,
  page,
  server,
}) => {
  const app = await server.newApp({ [APP]: appTitled("First") });
  await builder.open(app);
  await builder.expectApp("First");
  const opensFromPreview = builder.preview.locator("body").evaluate(
    (_, url) =>
      new Promise((resolve) => {
        const socket = new WebSocket(url);
        socket.onopen = () => resolve(true);
        socket.onclose = () => resolve(false);
      }),
    `${server.origin.replace("http", "ws")}/api/v1/apps/${app.id}/terminal`,
  );
  expect(await opensFromPreview).toBe(false);

  await openCode(page);
  await exactly(page, "Terminal").click();
  const terminal = page.getByRole("region", { name: "Terminal" });
  const screen = terminal.locator(".xterm-rows");
  async function run(line: string) {
    await terminal.getByRole("textbox").pressSequentially(line);
    await page.keyboard.press("Enter");
  }
  await expect(screen).toContainText("/app $");
  await run("touch made; seq 100000; printf '\\e[38;2;90;0;160mpur%s\\e[0m\\n' ple");
  await expect(screen.getByText("purple")).toHaveCSS("color", "rgb(90, 0, 160)");
  await expect(row(page, "made")).toBeVisible();
  await expectAccessible(page);

  await run("rev");
  await builder.button("Make a version").click();
  await builder.expectHead(2);
  await builder.button("Undo").click();
  await expect(row(page, "made")).toBeHidden();
  await run("stressed");
  await expect(screen).toContainText("desserts");
  await page.keyboard.press("Control+c");

  await page.setViewportSize({ width: 390, height: 800 });
  await openCode(page);
  await run(`clear; until [ $(stty size | cut -d" " -f2) -lt 50 ]; do sleep 0.1; done; echo nar''row`);
  await expect(screen).toContainText("narrow");
  await page.keyboard.press("Shift+Tab");
  await expect(builder.button("Hide the shell")).toBeFocused();

  await server.api("POST", `/apps/${app.id}/stop`);
  await expect(screen).toContainText("The app went to sleep");
  await run("");
  await run("echo $((6 * 707))");
  await expect(screen).toContainText("4242");
});
