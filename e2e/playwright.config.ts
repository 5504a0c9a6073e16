import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function findChromium(): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = ["chromium", "google-chrome"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM || candidates.find(existsSync);
  if (!found) throw new Error("No Chromium is on the PATH. Run ./check to install one, or set CHROMIUM.");
  return found;
}

export default defineConfig({
  testDir: "journeys",
  // By default only the main journeys run. `./check --full` sets this variable, which adds those with @slow in the title.
  grepInvert: process.env.TAKEBACK_TEST_FULL ? undefined : /@slow/,
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  // These only bound a failure: a loaded machine can be ten times slower than an idle one.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 60_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: findChromium(),
      args: [
        "--disable-background-networking",
        // Whatever else the browser may want to reach, only the tests' own servers have an address.
        "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP *takeback.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2",
      ],
    },
  },
});
