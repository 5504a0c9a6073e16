import { expect, type FrameLocator, type Locator, type Page } from "@playwright/test";
import type { App, Server } from "./server";

/** The builder's page, by the names that a maker sees. */
export class Builder {
  readonly prompt: Locator;
  readonly chat: Locator;
  readonly versions: Locator;
  readonly preview: FrameLocator;
  /** How many documents the preview has asked for. */
  previewLoads = 0;

  constructor(
    readonly page: Page,
    private readonly server: Server,
  ) {
    this.prompt = page.getByRole("textbox", { name: "Prompt" });
    this.chat = page.getByRole("tabpanel").filter({ has: this.prompt });
    this.versions = page.getByRole("list", { name: "History" }).getByRole("listitem");
    this.preview = page.getByTitle("Preview", { exact: true }).contentFrame();
    page.on("request", (request) => {
      if (request.isNavigationRequest() && request.frame().parentFrame()) this.previewLoads++;
    });
  }

  async signIn() {
    await this.page.goto(this.server.signInLink.href);
  }

  async open(app: Pick<App, "id">) {
    await this.page.goto(`${this.server.origin}/apps/${app.id}${this.server.signInLink.search}`);
  }

  /** Finds a button by substring, as users' scripts do. So a click fails if another button's name has the same word. */
  button(name: string): Locator {
    return this.page.getByRole("button", { name });
  }

  async choose(menu: string, item: string) {
    await this.button(menu).click();
    await this.page.getByRole("menuitem", { name: item }).click();
  }

  async send(prompt: string) {
    await this.prompt.fill(prompt);
    await this.button("Send").click();
  }

  async expectInChat(text: string | RegExp) {
    await expect(this.chat.getByText(text)).toBeVisible();
  }

  async expectApp(title: string) {
    await expect(this.preview.getByRole("heading", { level: 1 })).toHaveText(title);
  }

  async expectHead(version: number) {
    await expect(this.versions.and(this.page.locator("[aria-current]"))).toContainText(`Version ${version} `);
  }

  /** The page shows that this version is head, and the turn that made it is over. */
  async expectSaved(version: number) {
    await this.expectInChat(`Saved as version ${version}`);
    await this.expectHead(version);
    await expect(this.button("Stop")).toBeHidden();
  }
}
