import type { Reporter, TestCase, TestResult } from "@playwright/test/reporter";

const COLUMNS = ["import", "preview", "turn", "undo", "publish", "deep link", "needs"];

/** Prints a Markdown row for each project, from the annotations that its test left. */
export default class Table implements Reporter {
  private readonly rows = [
    ["project", ...COLUMNS],
    ["---", ...COLUMNS.map(() => "---")],
  ];

  onTestEnd(test: TestCase, { annotations }: TestResult) {
    const cell = (column: string) => annotations.find(({ type }) => type === column)?.description ?? "not reached";
    this.rows.push([test.title, ...COLUMNS.map(cell)]);
  }

  onEnd() {
    console.log(`\n${this.rows.map((row) => `| ${row.join(" | ")} |`).join("\n")}`);
  }
}
