import { ErrorCallout } from "./Callout";
import { Loading } from "./Spinner";

/** Stands in for what a query has not brought. */
export function Pending({ error }: { error: Error | null }) {
  return error ? <ErrorCallout>{error.message}</ErrorCallout> : <Loading>Loading…</Loading>;
}
