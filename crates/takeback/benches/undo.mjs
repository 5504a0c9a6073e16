// Prints the medians of two times that it takes in turn, in one Chromium, for the same one-line change:
// - from the click event on Undo until the heading in the builder's preview has changed;
// - from just before App.tsx is written until the heading on a bare Vite's page has changed.
// Each moment is read where it happens, so talking to the browser is in neither time.
import { execSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

const WARM_UP_ROUNDS = 3;
/** Lets what the last change set off come to an end. */
const REST_MS = 500;

const { chromium } = createRequire(new URL("../../../e2e/", import.meta.url))("@playwright/test");
const { rounds, builderUrl, bareUrl, bareFile, earlier, later } = JSON.parse(process.argv[2]);

const executablePath =
  process.env.CHROMIUM || execSync("command -v chromium || command -v google-chrome").toString().trim();
const args = [
  "--disable-background-networking",
  "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
const browser = await chromium.launch({ executablePath, args });
const viewport = { width: 1440, height: 900 };
const [builder, bare] = [await browser.newPage({ viewport }), await browser.newPage({ viewport })];
await Promise.all([builder.goto(builderUrl), bare.goto(bareUrl)]);
const preview = builder.getByTitle("Preview", { exact: true }).contentFrame();
await builder.evaluate(() => addEventListener("click", () => (window.clickedAt = Date.now()), true));

/** Calls `change`, and gives the moment at which the page's heading came to hold `mark`. */
async function whenShown(page, { mark }, change) {
  const heading = page.getByRole("heading", { level: 1 });
  const watch = await heading.evaluateHandle((element, mark) => {
    const shown = new Promise((resolve) => {
      const look = () => element.textContent.endsWith(mark) && resolve(Date.now());
      new MutationObserver(look).observe(element, { subtree: true, childList: true, characterData: true });
    });
    return { shown };
  }, mark);
  const shownAt = watch.evaluate(({ shown }) => shown);
  await sleep(REST_MS);
  await change();
  return shownAt;
}

async function click(name, state) {
  await builder.getByRole("button", { name, disabled: false }).hover();
  await builder.mouse.down();
  const shownAt = await whenShown(preview, state, () => builder.mouse.up());
  return shownAt - (await builder.evaluate(() => window.clickedAt));
}

async function write(state) {
  let writtenAt;
  const shownAt = await whenShown(bare, state, () => {
    writtenAt = Date.now();
    fs.writeFileSync(bareFile, state.source);
  });
  return shownAt - writtenAt;
}

const [undos, reloads] = [[], []];
for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
  undos.push(await click("Undo", earlier));
  await click("Redo", later);
  reloads.push(await write(earlier));
  await write(later);
}
const median = (times) => times.slice(WARM_UP_ROUNDS).sort((a, b) => a - b)[rounds >> 1];
console.log(JSON.stringify([median(undos), median(reloads)]));
await browser.close();
