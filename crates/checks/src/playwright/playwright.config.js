// Runs the app's journeys:
//
//   npm install --save-dev @playwright/test && npx playwright install chromium
//   npx playwright test
//
// It starts `npm run dev`, unless BASE_URL names a running copy of the app. The tests write to that copy's data, and
// nothing puts it back between them. So give an app with a database a new one, through DATABASE_URL.
import { defineConfig } from "@playwright/test";

const { BASE_URL, CHROMIUM } = process.env;
const baseURL = BASE_URL ?? "http://localhost:5173";
// The second lets journeys use test accounts, in an app that has them.
const env = { PORT: "5173", TAKEBACK_SCRATCH: "1" };

export default defineConfig({
  testDir: "e2e",
  workers: 1,
  use: { baseURL, viewport: { width: 1280, height: 800 }, launchOptions: { executablePath: CHROMIUM } },
  webServer: BASE_URL ? undefined : { command: "npm run dev", url: baseURL, env },
});
