import { test as base, expect, type Page } from "@playwright/test";
import { Builder } from "./builder";
import { Model } from "./model";
import { Server, type Settings } from "./server";

interface Fixtures {
  /** A test with any settings gets a server of its own. */
  settings: Settings;
  /** Set this if the test changes more of the server than its apps, such as its users or its model. */
  ownServer: boolean;
  model: Model;
  server: Server;
  builder: Builder;
  /** Somebody else, in a browser of their own. */
  other: Builder;
}

interface WorkerFixtures {
  workerModel: Model;
  /** Returns the server that this worker's tests share. It starts when it is first asked for. */
  sharedServer: () => Promise<Server>;
}

/**
 * Every test starts with a server that has no apps, and a model with an empty script.
 * It fails if the builder's page throws or breaks its own content security policy.
 */
export const test = base.extend<Fixtures, WorkerFixtures>({
  settings: [{}, { option: true }],
  ownServer: [false, { option: true }],

  workerModel: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const model = await Model.start();
      await use(model);
      await model.program.end("SIGKILL");
    },
    { scope: "worker" },
  ],

  sharedServer: [
    async ({ workerModel }, use) => {
      let server: Server | undefined;
      await use(async () => (server ??= await Server.start(workerModel, {})));
      await server?.remove();
    },
    { scope: "worker" },
  ],

  async model({ workerModel }, use) {
    await use(workerModel);
    await workerModel.reset();
  },

  async server({ model, settings, ownServer, sharedServer }, use, info) {
    const isShared = !ownServer && Object.keys(settings).length === 0;
    const server = await (isShared ? sharedServer() : Server.start(model, settings));
    await use(server);
    const log = server.log.splice(0).join("");
    if (info.status !== info.expectedStatus) await info.attach("server log", { body: log });
    await (isShared ? server.deleteAllApps() : server.remove());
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
