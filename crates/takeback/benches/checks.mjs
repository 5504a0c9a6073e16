// Runs in an app's sandbox, and prints the medians of two times that it takes in turn, each just
// after one line of App.tsx has changed:
// - the checks: `POST /check`, after the `POST /warm` and the pause that a turn would give it;
// - a bare render: a second Chromium, running and with a warm cache, opens a tab on the dev server's
//   page, until its first contentful paint.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const ROUNDS = 11;
const flags = [
  "--headless",
  "--remote-debugging-pipe",
  "--disable-gpu",
  "--no-proxy-server",
  "--user-data-dir=/tmp/bare",
];
const chromium = spawn(process.env.CHROMIUM, flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });

const calls = [];
let unread = "";
chromium.stdio[4].setEncoding("utf8").on("data", (chunk) => {
  const messages = (unread + chunk).split("\0");
  unread = messages.pop();
  for (const message of messages.map((text) => JSON.parse(text))) calls[message.id]?.(message.result);
});
const call = (method, params, sessionId) =>
  new Promise((resolve) => {
    chromium.stdio[3].write(`${JSON.stringify({ id: calls.push(resolve) - 1, method, params, sessionId })}\0`);
  });

async function bareRender() {
  const { targetId } = await call("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await call("Target.attachToTarget", { targetId, flatten: true });
  await call("Page.navigate", { url: "http://127.0.0.1:5173/" }, sessionId);
  const expression = `new Promise((done) => new PerformanceObserver((list) =>
    list.getEntriesByName("first-contentful-paint").length && done(true)).observe({ type: "paint", buffered: true }))`;
  assert((await call("Runtime.evaluate", { expression, awaitPromise: true }, sessionId)).result.value);
  call("Target.closeTarget", { targetId });
}

async function checks() {
  const { thumbnail, checks } = await (await fetch(`${inspector}/check`, { method: "POST" })).json();
  assert.equal(Object.keys(checks).length, 4);
  for (const outcome of Object.values(checks)) assert.deepEqual(outcome, { outcome: "ran", findings: [] });
  assert(thumbnail);
}

const source = fs.readFileSync("src/App.tsx", "utf8");
async function time(work) {
  await fetch(`${inspector}/warm`, { method: "POST" });
  await sleep(1500);
  fs.writeFileSync("src/App.tsx", source.replace("</h1>", ` ${Date.now()}</h1>`));
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const rounds = [];
for (let round = 0; round <= ROUNDS; round++) rounds.push([await time(checks), await time(bareRender)]);
const median = (column) =>
  rounds
    .slice(1)
    .map((times) => times[column])
    .sort((a, b) => a - b)[ROUNDS >> 1];
console.log(JSON.stringify([median(0), median(1)]));
chromium.kill();
