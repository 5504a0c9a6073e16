import type { Step } from "../api/types";

export type Activity = "look" | "change" | "run" | "try" | "other";

export interface StepGroup {
  activity: Activity;
  /** What the steps amount to, in a maker's words. */
  title: string;
  steps: Step[];
}

/** The tools of the browser and of the history. The built-in agent gives their titles, and other agents their names. */
const TRIES =
  /^(Open a page|Try the app|Read the (page|console|server's log)|Click|Type|Press a key|Resize the browser|Take a screenshot|Look at the test data)$|takeback\W*_*(navigate|run_steps|read_(page|console|server_log)|click|type|press_key|resize|screenshot|query_test_database)\b/;
const LOOKS_BACK =
  /^(List the versions|Compare versions|Read an old file)$|takeback\W*_*(list_versions|diff_versions|read_old_file)\b/;

const byKind: Partial<Record<Step["kind"], Activity>> = {
  read: "look",
  search: "look",
  edit: "change",
  delete: "change",
  move: "change",
  execute: "run",
};

function activityOf({ kind, title }: Step): Activity {
  return byKind[kind] ?? (TRIES.test(title) ? "try" : LOOKS_BACK.test(title) ? "look" : "other");
}

function titleOf(activity: Activity, steps: Step[]): string {
  const files = new Set(steps.flatMap(({ edits }) => edits.map(({ path }) => path))).size || steps.length;
  const every = (pattern: RegExp) => steps.every(({ title }) => pattern.test(title));
  switch (activity) {
    case "look":
      return "Looking through the app";
    case "change":
      return files === 1 ? "Changing a file" : `Changing ${files} files`;
    case "try":
      return "Trying the app in a browser";
    case "other":
      return steps[0]?.title ?? "";
    case "run":
      if (every(/\b(npm|pnpm|yarn|bun) (i|install|add)\b/)) return "Adding packages";
      if (every(/\bdb:migrate\b/)) return "Updating the database";
      if (every(/\b(typecheck|tsc|lint)\b/)) return "Checking the code";
      return steps.length === 1 ? "Running a command" : `Running ${steps.length} commands`;
  }
}

/** Joins neighbouring steps that serve one end. Those of no known kind, such as adding a database, stay alone. */
export function groupSteps(steps: Step[]): StepGroup[] {
  const groups: Omit<StepGroup, "title">[] = [];
  for (const step of steps) {
    const [activity, last] = [activityOf(step), groups.at(-1)];
    if (activity === last?.activity && activity !== "other") last.steps.push(step);
    else groups.push({ activity, steps: [step] });
  }
  return groups.map((group) => ({ ...group, title: titleOf(group.activity, group.steps) }));
}
