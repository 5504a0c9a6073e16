// A person who uses the app by its labels. Each method is one kind of step in a journey.
import { test as base, expect } from "@playwright/test";

const PRESSED = ["button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "option", "combobox"];
const FILLED = ["textbox", "searchbox", "spinbutton", "combobox", "slider"];

const pattern = (text) =>
  text
    .trim()
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replace(/\s+/g, "\\s+");

/** The cookies and storage of each role that has signed in. They last across tests, as the data does. */
const signedIn = new Map();

class Person {
  constructor(browser, options) {
    Object.assign(this, { browser, options, role: "visitor" });
  }

  async begin(storageState) {
    await this.page?.context().close();
    this.page = await (await this.browser.newContext({ ...this.options, storageState })).newPage();
    this.errors = [];
    this.requests = new Set();
    this.page.on("dialog", (dialog) => dialog.accept());
    this.page.on("pageerror", (error) => this.errors.push(error.message));
    this.page.on(
      "request",
      (request) => ["fetch", "xhr"].includes(request.resourceType()) && this.requests.add(request),
    );
    this.page.on("requestfailed", (request) => this.requests.delete(request));
    this.page.on("response", (response) => {
      this.requests.delete(response.request());
      if (response.status() >= 500) this.errors.push(`${response.url()} answered ${response.status()}`);
    });
  }

  /** Lets the page send its requests and get their answers. */
  async settle() {
    for (let waited = 0, quiet = 0; quiet < 2 && waited < 100; waited++) {
      await this.page.waitForTimeout(50);
      quiet = this.requests.size > 0 ? 0 : quiet + 1;
    }
  }

  /** The control whose name fits best: wholly, or else in some of its words. */
  async find(roles, name, beside, others = () => []) {
    const [whole, words] = [`^\\s*${pattern(name)}\\s*$`, `(^|\\W)${pattern(name)}(\\W|$)`].map((it) =>
      RegExp(it, "i"),
    );
    const inside = (root, name) =>
      [...roles.map((role) => root.getByRole(role, { name })), ...others(root, name)]
        .reduce((all, one) => all.or(one))
        .filter({ visible: true });
    const near = (name) => {
      if (!beside) return inside(this.page, name);
      // Of the elements that hold both, the last in the document is the innermost.
      const holders = this.page.locator("*", { hasText: beside, has: inside(this.page, name) });
      return inside(holders.last(), name);
    };
    const choices = [near(whole), near(words), this.page.getByText(whole).filter({ visible: true })];
    await expect(choices.reduce((all, one) => all.or(one)).first(), `The page has “${name}”`).toBeVisible();
    for (const choice of choices) if ((await choice.count()) > 0) return choice.first();
  }

  async open(path) {
    this.errors = [];
    this.requests.clear();
    await this.page.goto(path);
    await this.settle();
  }

  async reload() {
    this.errors = [];
    this.requests.clear();
    await this.page.reload();
    await this.settle();
  }

  async press(name, { beside } = {}) {
    await (await this.find(PRESSED, name, beside)).click();
    await this.settle();
  }

  async fill(name, text, { beside } = {}) {
    const field = await this.find(FILLED, name, beside, (root, name) => [
      root.getByLabel(name).and(root.locator("input")),
    ]);
    if (await field.evaluate((element) => element.matches("select"))) await field.selectOption(text);
    else await field.fill(text);
    await this.settle();
  }

  async choose(name, option, { beside } = {}) {
    const list = await this.find(["combobox", "listbox", "button"], name, beside);
    if (await list.evaluate((element) => element.matches("select"))) return this.fill(name, option, { beside });
    await list.click();
    await (await this.find(["option", "menuitem", "menuitemradio"], option)).click();
    await this.settle();
  }

  async upload(name, file, options) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.press(name, options)]);
    await chooser.setFiles(file);
    await this.settle();
  }

  async key(key) {
    await this.page.keyboard.press(key);
    await this.settle();
  }

  shown(text) {
    return this.page.getByText(RegExp(pattern(text))).filter({ visible: true });
  }

  async see(text) {
    await expect(this.shown(text).first()).toBeVisible();
  }

  async notSee(text) {
    await expect(this.shown(text)).toHaveCount(0);
  }

  async meetNoErrors() {
    await this.settle();
    expect(this.errors).toEqual([]);
  }

  async become(role, signIn) {
    if (this.role !== "visitor") signedIn.set(this.role, await this.page.context().storageState());
    await this.begin(signedIn.get(role));
    this.role = role;
    if (role !== "visitor" && !signedIn.has(role)) {
      await signIn(this);
      this.role = role;
      signedIn.set(role, await this.page.context().storageState());
    }
    await this.open("/");
  }
}

export const test = base.extend({
  async person({ browser, baseURL, viewport }, use) {
    const person = new Person(browser, { baseURL, viewport });
    await person.begin();
    await use(person);
    await person.page.context().close();
  },
});
