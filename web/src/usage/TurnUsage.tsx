import type { Usage } from "../api/types";
import { describeUsage } from "./amounts";

export function TurnUsage({ usage }: { usage: Usage }) {
  if (usage.requests === 0) return null;
  return <span className="ml-auto shrink-0 text-xs text-muted">{describeUsage(usage)}</span>;
}
