import { type BrowserContext, expect, type FrameLocator, type Page } from "@playwright/test";
import type { components } from "../../web/src/api/schema.gen";
import { APP, rewrite } from "./apps";
import { type Model, say } from "./model";
import type { App, Server } from "./server";

export type Schemas = components["schemas"];

interface Todos {
  heading: string;
  /** The field that holds a todo's words. */
  field?: string;
  /** An expression that makes the list from `saved`. */
  load?: string;
  /** What a row shows of `todo`. */
  row?: string;
  /** The app saves only when a todo is added, and keeps its state through a hot update. */
  savesOnlyOnAdd?: boolean;
}

/**
 * The source of a todo app that uses localStorage. By default it reloads its list whenever the heading changes, and
 * saves after every render.
 */
export function todoApp(todos: Todos): string {
  const { heading, field = "text", load = "saved", row = `{todo.${field}}`, savesOnlyOnAdd } = todos;
  return `import { useEffect, useState } from "react";

type Todo = Record<string, any>;

function load(): Todo[] {
  const saved: Todo[] = JSON.parse(localStorage.getItem("todos") ?? "[]");
  return ${load};
}

export default function App() {
  const [todos, setTodos] = useState(${savesOnlyOnAdd ? "load" : `() => ["${heading}"].flatMap(load)`});
  const save = (next: Todo[]) => (localStorage.setItem("todos", JSON.stringify(next)), next);
  useEffect(() => {
    ${savesOnlyOnAdd ? "" : "save(todos);"}
  });
  return (
    <form action={(data) => setTodos(save([...todos, { id: todos.length, ${field}: data.get("todo") }]))}>
      <h1>${heading}</h1>
      <input name="todo" aria-label="Todo" className="border" />
      <ul>{todos.map((todo) => <li key={todo.id}>${row}</li>)}</ul>
    </form>
  );
}
`;
}

export const MIGRATION = "saved.map(({ text, ...todo }) => ({ ...todo, title: todo.title ?? text }))";

export async function addTodos(view: Page | FrameLocator, ...todos: string[]) {
  for (const todo of todos) {
    await view.getByLabel("Todo").fill(todo);
    await view.getByLabel("Todo").press("Enter");
    await expect(view.getByRole("listitem").last()).toContainText(todo);
  }
}

export async function expectTodos(view: Page | FrameLocator, heading: string, todos: string[]) {
  await expect(view.getByRole("heading")).toHaveText(heading);
  await expect(view.getByRole("listitem")).toHaveText(todos);
}

/** Drives one app through the API, and opens its preview in tabs of their own. */
export class AppApi {
  constructor(
    private readonly server: Server,
    private readonly model: Model,
    readonly app: App,
  ) {}

  post<T>(path: string, body: object = {}) {
    return this.server.api<T>("POST", `/apps/${this.app.id}/${path}`, body);
  }

  get<T>(path: string) {
    return this.server.api<T>("GET", `/apps/${this.app.id}/${path}`);
  }

  async open(browser: BrowserContext, app = this.app): Promise<Page> {
    const tab = await browser.newPage();
    await tab.goto(app.preview_url, { waitUntil: "commit" });
    return tab;
  }

  /** Runs a turn that writes the first source, then each further one as a repair. */
  async turn(...sources: string[]) {
    await this.model.rules({ otherwise: say("I see no fault.") });
    await this.model.queue(...sources.flatMap((source) => [...rewrite(APP, source), say("Done.")]));
    return this.post<Schemas["Turn"]>("turns?wait=true", { prompt: "change it" });
  }

  async move(way: "undo" | "redo", data?: Schemas["DataChoice"]) {
    return (await this.post<Schemas["Moved"]>(way, { data })).data.filter(({ store }) => store === "browser");
  }

  async devices() {
    return (await this.get<Schemas["Devices"]>("data/devices")).devices;
  }

  /** Waits until the server has these words from some device. */
  async expectSaved(words: string) {
    const saved = async () => Promise.all((await this.devices()).map(({ id }) => this.get(`data/devices/${id}`)));
    await expect.poll(async () => JSON.stringify(await saved())).toContain(words);
  }
}
