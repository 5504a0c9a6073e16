import { test as base, expect, type Page } from "@playwright/test";
import { Builder } from "./builder";
import { Model } from "./model";
import { Server, type Settings } from "./server";

interface Fixtures {
  settings: Settings;
  model: Model;
  server: Server;
  builder: Builder;
  /** Somebody else, in a browser of their own. */
  other: Builder;
}

/** Every test has a server and a model of its own, and fails if the builder's page throws or breaks its own policy. */
export const test = base.extend<Fixtures>({
  settings: [{}, { option: true }],

  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  async model({}, use) {
    const model = await Model.start();
    await use(model);
    await model.program.end("SIGKILL");
  },

  async server({ model, settings }, use, info) {
    const server = new Server(model, settings);
    await server.start();
    await use(server);
    await server.remove();
    if (info.status !== info.expectedStatus) await info.attach("server log", { body: server.log.join("") });
  },

  async builder({ page, server }, use) {
    const errors = collectPageErrors(page, server);
    await use(new Builder(page, server));
    expect(errors).toEqual([]);
  },

  async other({ browser, server }, use) {
    const page = await browser.newPage();
    const errors = collectPageErrors(page, server);
    await use(new Builder(page, server));
    await page.close();
    expect(errors).toEqual([]);
  },
});

function collectPageErrors(page: Page, server: Server): string[] {
  const errors: string[] = [];
  page.on("pageerror", ({ stack }) => stack?.includes(server.origin) && errors.push(stack));
  page.on("console", (message) => {
    const isOwn = message.location().url.startsWith(`${server.origin}/assets/`);
    if (isOwn && message.type() === "error") errors.push(message.text());
  });
  return errors;
}

export { expect };
