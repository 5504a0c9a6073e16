import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { components } from "../../web/src/api/schema.gen";
import type { Model } from "./model";
import { Program, TARGET } from "./program";

export type App = components["schemas"]["App"];
export type Settings = Record<`TAKEBACK_${string}`, string | undefined>;

const TOKEN = "owner-token";
/** The environment variables that sandboxes need. No variable that configures a model is passed on. */
const INHERITED = [
  "PATH",
  "HOME",
  "CHROMIUM",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NODE_EXTRA_CA_CERTS",
  "npm_config_registry",
];

export const NO_MODEL: Settings = {
  TAKEBACK_MODEL: undefined,
  TAKEBACK_MODEL_BASE_URL: undefined,
  TAKEBACK_MODEL_API_KEY: undefined,
};

/** The real `takeback serve`, in a folder of its own, with the scripted model behind it. */
export class Server {
  readonly log: string[] = [];
  private readonly folder: string;
  private readonly env: NodeJS.ProcessEnv;
  private program?: Program;

  private constructor(model: Model, settings: Settings) {
    mkdirSync(join(TARGET, "tmp"), { recursive: true });
    this.folder = mkdtempSync(join(TARGET, "tmp", "e2e-"));
    this.env = {
      ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
      XDG_CONFIG_HOME: join(this.folder, "config"),
      TAKEBACK_DATA_DIR: join(this.folder, "data"),
      TAKEBACK_CACHE_DIR: join(TARGET, "test-cache"),
      TAKEBACK_TOKEN: TOKEN,
      TAKEBACK_POOL_SIZE: "0",
      TAKEBACK_SHUTDOWN_GRACE: "0s",
      // Checks start a second browser in each sandbox, which is slow. The journeys that need them turn them on.
      TAKEBACK_CHECKS: "off",
      TAKEBACK_RETRY_FOR: "4s",
      TAKEBACK_MODEL: "openai:scripted",
      TAKEBACK_MODEL_BASE_URL: `${model.url}/v1`,
      TAKEBACK_MODEL_API_KEY: "dummy-model-key",
      TAKEBACK_LOCAL_MODELS: model.url,
      ...settings,
    };
  }

  static async start(model: Model, settings: Settings): Promise<Server> {
    const server = new Server(model, settings);
    await server.launch();
    return server;
  }

  /** The sign-in link that the server printed. */
  get signInLink(): URL {
    if (!this.program) throw new Error("The server has not started");
    return this.program.url;
  }

  /** With `--lan` the server also takes the ports after its own, so it gets an address that no other server uses. */
  private get address(): string {
    return this.env.TAKEBACK_LAN ? "127.0.0.2" : "127.0.0.1";
  }

  get origin(): string {
    return this.signInLink.origin;
  }

  /** Takes effect at the next start. */
  configure(toml: string) {
    this.env.TAKEBACK_CONFIG = join(this.folder, "config.toml");
    writeFileSync(this.env.TAKEBACK_CONFIG, toml);
  }

  /** Takes effect at the next start. */
  set(settings: Settings) {
    Object.assign(this.env, settings);
  }

  /** Starts it, on the port that it had before if it ran before. */
  private async launch() {
    const listen = `${this.address}:${this.program?.url.port ?? 0}`;
    this.program = await Program.start("takeback", ["serve", "--listen", listen], this.env, this.log);
  }

  async restart(signal: "SIGTERM" | "SIGKILL" = "SIGTERM", whileDown?: () => Promise<void>) {
    await this.program?.end(signal);
    await whileDown?.();
    await this.launch();
  }

  async remove() {
    await this.program?.end("SIGTERM");
    // An overlay leaves a folder that not even its owner may enter.
    spawnSync("chmod", ["-Rf", "u+rwX", this.folder]);
    // Errors are ignored: a git that the server started may still be writing a pack there.
    spawnSync("rm", ["-rf", this.folder]);
  }

  /** Calls the API as a script would. A string or a buffer is sent as it is, anything else as JSON. */
  async api<T>(method: string, path: string, body?: object | string): Promise<T> {
    const response = await fetch(`http://${this.address}:${this.signInLink.port}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
      body: Buffer.isBuffer(body) ? new Uint8Array(body) : typeof body === "object" ? JSON.stringify(body) : body,
    });
    const reply = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${reply}`);
    return reply && JSON.parse(reply);
  }

  /** Deletes every app for good, including those in the bin. */
  async deleteAllApps() {
    const list = async (path: string) => (await this.api<{ apps: App[] }>("GET", path)).apps;
    for (const { id } of await list("/apps")) await this.api("DELETE", `/apps/${id}?for_good=true`);
    for (const { id } of await list("/bin")) await this.api("DELETE", `/bin/${id}`);
  }

  async allowAnonymousUsers() {
    await this.api("PUT", "/policy", { ...(await this.api<object>("GET", "/policy")), guests: true });
  }

  /** A new member, with the link that signs them in. */
  newUser(name: string): Promise<components["schemas"]["CreatedUser"]> {
    return this.api("POST", "/users", { name });
  }

  /** A new app, with each of `files` saved as a version. */
  async newApp(files: Record<string, string> = {}): Promise<App> {
    const app = await this.api<App>("POST", "/apps", {});
    for (const [path, content] of Object.entries(files)) await this.writeFile(app, path, content);
    return app;
  }

  async writeFile(app: App, path: string, content: string) {
    await this.api("PUT", `/apps/${app.id}/files/${path}`, content);
  }

  /** What the app's dev server now gives for a path. Node cannot resolve a preview's name, nor `fetch` set its Host. */
  async previewText(app: App, path: string): Promise<string> {
    const { host, port } = new URL(app.preview_url);
    const [response] = await once(get(`http://${this.address}:${port}/${path}`, { headers: { host } }), "response");
    return text(response);
  }

  async stateOf(app: App): Promise<App["state"]> {
    return (await this.api<App>("GET", `/apps/${app.id}`)).state;
  }
}
