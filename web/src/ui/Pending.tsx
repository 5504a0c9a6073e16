import { Problem } from "./Callout";
import { Waiting } from "./Spinner";

/** Stands in for what a query has not brought. */
export function Pending({ error }: { error: Error | null }) {
  return error ? <Problem>{error.message}</Problem> : <Waiting>Loading…</Waiting>;
}
