import { Program } from "./program";

type Part = { text: string } | { thinking: string } | { tool: { name: string; arguments: object } } | "hold";

/** One answer, as crates/testkit/src/model/reply.rs reads it. */
export interface Reply {
  parts?: Part[];
  ending?: "cut_off";
  error?: { status: number; message: string; retry_after?: number };
  input_tokens?: number;
  output_tokens?: number;
}

export const say = (text: string): Reply => ({ parts: [{ text }] });
export const tool = (name: string, args: object): Part => ({ tool: { name, arguments: args } });
export const write = (path: string, content: string): Part => tool("write_file", { path, content });

/** The scripted model server. crates/testkit/src/model/control.rs describes these routes. */
export class Model {
  readonly url: string;

  private constructor(readonly program: Program) {
    this.url = program.url.origin;
  }

  static async start() {
    return new Model(await Program.start("scripted-model", [], {}));
  }

  async queue(...replies: Reply[]) {
    await this.send("POST", "_script", replies);
  }

  async rules(rules: { key?: string; models?: string[]; otherwise?: Reply }) {
    await this.send("POST", "_rules", rules);
  }

  /** Forgets the script, the rules and the requests. */
  async reset() {
    await this.send("POST", "_reset");
  }

  async held() {
    await this.send("GET", "_held");
  }

  async release() {
    await this.send("POST", "_release");
  }

  /** All the text of each request so far. */
  async requests(): Promise<string[]> {
    const requests: { text: string }[] = await (await this.send("GET", "_requests")).json();
    return requests.map(({ text }) => text);
  }

  private async send(method: string, route: string, body?: object) {
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${this.url}/${route}`, { method, headers, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`The scripted model refused ${route}: ${await response.text()}`);
    return response;
  }
}
