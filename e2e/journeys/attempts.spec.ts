import type { Page } from "@playwright/test";
import { APP, appTitled, build } from "../support/apps";
import { expectAccessible } from "../support/axe";
import { type Model, say, tool } from "../support/model";
import { expect, test } from "../support/test";
import { AppApi, addTodos, expectTodos, type Schemas, todoApp } from "../support/todos";

const retitle = (title: string) => `sed -i 's/>Start</>${title}</' ${APP}`;

/** Gives each attempt one of the commands, once all have asked. Which attempt gets which is up to chance. */
async function runInAttempts(model: Model, commands: string[], start: () => Promise<unknown>) {
  const before = (await model.requests()).length;
  await model.rules({ otherwise: say("It has a new look.") });
  await model.queue(...commands.map((command) => ({ parts: ["hold" as const, tool("shell", { command })] })));
  await start();
  await expect.poll(async () => (await model.requests()).length).toBe(before + commands.length);
  for (const _ of commands) await model.release();
}

function attempt(page: Page, number: number) {
  const pane = page.getByRole("region", { name: `Attempt ${number}` });
  const frame = pane.locator("iframe").contentFrame();
  const button = (name: string) => pane.getByRole("button", { name });
  return { number, pane, frame, button, title: frame.getByRole("heading", { level: 1 }) };
}

/** The attempt whose app has this heading. */
async function attemptTitled(page: Page, title: string) {
  const all = [1, 2, 3].map((number) => attempt(page, number));
  let index = -1;
  await expect(async () => {
    const titles = await Promise.all(all.map((each) => each.title.textContent({ timeout: 500 }).catch(() => "")));
    index = titles.indexOf(title);
    expect(titles).toContain(title);
  }).toPass({ timeout: 60_000 });
  return attempt(page, index + 1);
}

test("three attempts run side by side, one is stopped, and one is kept", async ({ builder, model, page, server }) => {
  const app = await server.newApp({ [APP]: appTitled("Start") });
  await builder.open(app);
  await builder.preview.getByLabel("Note").fill("kept in the browser");
  await builder.prompt.fill("Give it a look");
  await builder.button("Try 3 ways").click();
  await expect(page.getByRole("dialog").getByRole("status")).toContainText("about 3 times as much as one turn");
  await page.getByLabel("Direction of attempt 2").fill("Like a <b>zine</b>");
  await builder.button("Suggest").click();
  await expectAccessible(page);
  const commands = [retitle("Calm"), retitle("Loud"), `${retitle("Slow")}; sleep 100`];
  await runInAttempts(model, commands, () => builder.button("Start 3 attempts").click());
  expect((await model.requests()).slice(0, 3).filter((text) => text.includes("Like a <b>zine</b>"))).toHaveLength(1);
  await expect(attempt(page, 2).pane).toContainText("Like a <b>zine</b>");

  await attemptTitled(page, "Slow");
  await page.reload();
  const [calm, loud, slow] = [
    await attemptTitled(page, "Calm"),
    await attemptTitled(page, "Loud"),
    await attemptTitled(page, "Slow"),
  ];
  expect((await calm.pane.boundingBox())?.y, "side by side").toBe((await loud.pane.boundingBox())?.y);
  await calm.frame.getByRole("button", { name: "Count 0" }).click();
  await expect(calm.pane).toContainText(/Ready.*tokens/);
  await expectAccessible(page);
  await slow.button("End this one").click();
  await expect(slow.pane).toContainText("Stopped");
  await expect(calm.frame.getByRole("button", { name: "Count 1" }), "the others run on").toBeVisible();

  await page.getByRole("button", { name: "Close" }).click();
  await builder.expectApp("Start");
  await expect(page.getByText("2 attempts ready")).toBeVisible();
  await builder.button("Show them").click();
  await loud.button("Keep this one").press("Enter");
  await builder.expectApp("Loud");
  await expect(page.getByText("attempts ready")).toBeHidden();
  await expect(
    page
      .getByRole("list", { name: "Attempts" })
      .getByRole("listitem")
      .nth(loud.number - 1),
  ).toContainText("Kept");
  await expect(builder.versions.filter({ hasText: `Attempt ${loud.number} of 3` })).toContainText("Current");
  await expect(builder.versions.filter({ hasText: `Attempt ${calm.number} of 3` })).toContainText("Set aside");
  await builder.button("Undo").click();
  await builder.expectApp("Start");
});

test("the kept attempt brings its browser storage, unless the app's own has changed too", async ({
  builder,
  model,
  page,
  server,
}) => {
  const app = await server.newApp({ [APP]: todoApp({ heading: "Start" }) });
  const appApi = new AppApi(server, model, app);
  await server.api("PUT", `/apps/${app.id}/secrets/WEATHER_KEY`, { value: "dummy-7Hq2Lm9Xv4" });
  await builder.open(app);
  await addTodos(builder.preview, "Milk");
  await appApi.expectSaved("Milk");
  async function enterInAttempt(todo: string, title: string) {
    await builder.prompt.fill("Give it a look");
    await builder.button("Try 3 ways").click();
    await page.getByLabel("2 ways").check();
    await page.getByLabel("Let them call other services").check();
    const commands = [title, "Other"].map((it) => `sed -i -E 's/>(Start|Calm)</>${it}</' ${APP}`);
    await runInAttempts(model, commands, () => builder.button("Start 2 attempts").click());
    const chosen = await attemptTitled(page, title);
    await expect(builder.button("End this one")).toHaveCount(0);
    await addTodos(chosen.frame, todo);
    const { previews } = await appApi.get<Schemas["AttemptPreviews"]>("attempts/previews");
    const copies = previews.map(({ app: id }) => new AppApi(server, model, { ...app, id }));
    await Promise.any(copies.map((copy) => copy.expectSaved(todo)));
    return chosen;
  }

  await (await enterInAttempt("Eggs", "Calm")).button("Keep this one").click();
  await expectTodos(builder.preview, "Calm", ["Milk", "Eggs"]);
  expect((await model.requests()).join()).not.toContain("The web is out of reach");

  const loud = await enterInAttempt("Jam", "Loud");
  await page.getByRole("button", { name: "Close" }).click();
  await addTodos(builder.preview, "Meanwhile");
  await appApi.expectSaved("Meanwhile");
  await builder.button("Show them").click();
  const kept = page.waitForResponse("**/revert");
  await loud.button("Keep this one").click();
  await expectTodos(builder.preview, "Loud", ["Milk", "Eggs", "Meanwhile"]);
  const { data }: Schemas["Moved"] = await (await kept).json();
  await appApi.post("data/restore", { snapshots: [data.find(({ store }) => store === "browser")?.other] });
  await expectTodos(builder.preview, "Loud", ["Milk", "Eggs", "Jam"]);
});

test.describe("on a server of its own", () => {
  test.use({ ownServer: true });

  test("a past turn is tried again, outlives a restart, and takes the later one's place @slow", async ({
    builder,
    model,
    other,
    page,
    server,
  }) => {
    const app = await server.newApp({ [APP]: appTitled("Start") });
    await builder.open(app);
    for (const [index, title] of ["First", "Second"].entries()) {
      await model.queue(...build(title));
      await builder.send(`Call it ${title}`);
      await builder.expectSaved(index + 2);
    }
    await builder.button("More for this turn").last().click();
    await page.getByRole("menuitem", { name: "Try again, differently" }).click();
    await expect(page.getByLabel("What to build")).toHaveValue("Call it Second");
    await builder.button("Cancel").click();
    await builder.choose("Actions for version 2", "Try again, differently");
    await expect(page.getByLabel("What to build")).toHaveValue("Call it First");
    await expect(page.getByRole("dialog").getByRole("status")).toContainText(/tokens, going by the last \d+ turns/);
    await page.getByLabel("2 ways").check();
    await page.getByText("Other agents or models").click();
    await page.getByLabel("Model 2").fill("scripted-large");
    await runInAttempts(model, [retitle("Quick"), `${retitle("Slow")}; sleep 100`], () =>
      builder.button("Start 2 attempts").click(),
    );
    await expect(attempt(page, 2).pane).toContainText("scripted-large");
    const [quick, slow] = [await attemptTitled(page, "Quick"), await attemptTitled(page, "Slow")];
    await expect(quick.button("Keep this one")).toBeEnabled();

    await server.restart("SIGKILL");
    await page.reload();
    await expect(slow.pane).toContainText("Cut short by a restart");
    await expect(quick.title).toHaveText("Quick");
    await page.getByRole("dialog").getByRole("button", { name: "Continue" }).click();
    await expect(slow.pane).toContainText("Ready");
    await expect(slow.title).toHaveText("Slow");

    const viewer = await server.newUser("Vera");
    await server.api("PUT", `/apps/${app.id}/members/${viewer.id}`, { access: "view" });
    await other.page.goto(viewer.link);
    await other.page.goto(page.url());
    await expect(attempt(other.page, quick.number).pane).toContainText("Its work is version");
    await expect(other.button("Keep")).toHaveCount(0);

    await quick.button("Keep this one").click();
    await expect(page.getByRole("dialog", { name: "Set aside 2 later versions?" })).toContainText("Call it Second");
    await builder.button("Set aside and keep it").click();
    await builder.expectApp("Quick");

    // Their workspaces are gone now, so the attempts run as old versions do.
    await builder.button("See them side by side").last().click();
    await expect(slow.title).toHaveText("Slow");
    await expect(quick.pane).toContainText("Kept");
  });

  test("with room for one sandbox, attempts are built and shown in turn @slow", async ({
    builder,
    model,
    page,
    server,
  }) => {
    const ada = await server.newUser("Ada");
    await server.api("PUT", `/users/${ada.id}/quota`, { sandboxes: 1 });
    await page.goto(ada.link);
    await model.queue(...build("Start"));
    await builder.send("Make a counter");
    await builder.expectSaved(1);
    for (const _ of [1, 2]) await model.queue({ parts: [tool("shell", { command: retitle("New") })] }, say("Done."));

    await builder.prompt.fill("Give it a look");
    await builder.button("Try 3 ways").click();
    await page.getByLabel("2 ways").check();
    await expect(page.getByText("There is room for 1 at a time")).toBeVisible();
    await builder.button("Start 2 attempts").click();
    await expect(builder.button("Keep this one")).toHaveText(["Keep this one", "Keep this one"]);
    const [first, second] = [attempt(page, 1), attempt(page, 2)];
    await expect(first.title).toHaveText("New");
    await first.frame.getByRole("button", { name: "Count 0" }).click();
    await second.button("Run this one").click();
    await second.frame.getByRole("button", { name: "Count 0" }).click();
    await expect(first.button("Run this one")).toBeVisible();
    await first.button("Keep this one").click();
    await builder.expectApp("New");
  });
});

test("a new app starts with attempts, from the home page @slow", async ({ builder, model, page }) => {
  await builder.signIn();
  await builder.button("Try 3 ways").click();
  await page.getByLabel("What to build").fill("A timer");
  await page.getByLabel("2 ways").check();
  const commands = ["Sand", "Dial"].map((title) => `sed -i 's/Your app will appear here/${title}/' ${APP}`);
  await runInAttempts(model, commands, () => builder.button("Start 2 attempts").click());
  await (await attemptTitled(page, "Dial")).button("Keep this one").click();
  await builder.expectApp("Dial");
});

const MEMBERS_ONLY = `import { SignedIn } from "./kit/accounts/SignedIn";

export default function App() {
  return (
    <main className="p-8">
      <h1>Start</h1>
      <SignedIn>
        <p>Members only</p>
      </SignedIn>
    </main>
  );
}
`;

test("attempts at an app with a database are signed in to one by one @slow", async ({
  builder,
  model,
  page,
  server,
}) => {
  const app = await server.newApp();
  await server.api("POST", `/apps/${app.id}/services/accounts`);
  await server.writeFile(app, APP, MEMBERS_ONLY);
  await builder.open(app);
  await builder.prompt.fill("Give it a look");
  await builder.button("Try 3 ways").click();
  await page.getByLabel("2 ways").check();
  await runInAttempts(model, [retitle("Calm"), retitle("Loud")], () => builder.button("Start 2 attempts").click());
  const [calm, loud] = [await attemptTitled(page, "Calm"), await attemptTitled(page, "Loud")];
  await expect(calm.button("Keep this one")).toBeEnabled();
  await calm.button("View as").click();
  await page.getByRole("menuitem", { name: "Admin" }).click();
  await expect(calm.frame.getByText("Members only")).toBeVisible();
  await expect(loud.frame.getByLabel("Email")).toBeVisible();
  await calm.button("Keep this one").click();
  await builder.expectApp("Calm");
  await builder.choose("View as", "Admin");
  await expect(builder.preview.getByText("Members only")).toBeVisible();
});

test.describe("on a phone, with checks", () => {
  test.use({
    settings: { TAKEBACK_CHECKS: "on", TAKEBACK_PRICE: "scripted=3/15" },
    viewport: { width: 390, height: 844 },
    hasTouch: true,
  });

  test("attempts are swiped through, and the best is marked @slow", async ({ builder, model, page, server }) => {
    test.slow();
    const journey = { name: "Count", steps: [{ open: "/" }, { press: "Count 0" }, { see: "Count 1" }] };
    const app = await server.newApp({ [APP]: appTitled("Start"), "journeys/count.json": JSON.stringify(journey) });
    await builder.open(app);
    await builder.prompt.fill("Give it a look");
    await builder.button("Try 3 ways").tap();
    await page.getByLabel("2 ways").check();
    const commands = [retitle("Sound"), `${retitle("Broken")}; sed -i 's/count + 1/count + 2/' ${APP}`];
    await runInAttempts(model, commands, () => builder.button("Start 2 attempts").tap());
    const [sound, broken] = [await attemptTitled(page, "Sound"), await attemptTitled(page, "Broken")];
    await expect(builder.button("End this one")).toHaveCount(0, { timeout: 400_000 });
    await expect(sound.pane).toContainText(/Best by the checks.*\$\d.*Journeys: Passed/);
    await expect(broken.pane).toContainText(/Journeys: (Failed|Warning)/);
    await expect(broken.pane).not.toContainText("Best");
    await expectAccessible(page);

    const front = (await attempt(page, 1).pane.boundingBox())?.x ?? Number.NaN;
    // The finger is on the app itself.
    const touch = await page.context().newCDPSession(page);
    await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: 340, y: 450 }] });
    for (let x = 320; x > 40; x -= 20) {
      await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x, y: 450 }] });
    }
    await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    // A tap while the strip still glides would be overruled by that.
    await expect.poll(async () => (await attempt(page, 2).pane.boundingBox())?.x).toBeCloseTo(front, 0);
    await expect(builder.button("Show attempt 2")).toHaveAttribute("aria-pressed", "true");
    await builder.button("Show attempt 1").tap();
    await expect(attempt(page, 1).pane).toBeInViewport({ ratio: 0.95 });

    await sound.button("Keep this one").tap();
    await expect(builder.preview.getByRole("heading")).toBeVisible();
    await builder.expectApp("Sound");
  });
});
