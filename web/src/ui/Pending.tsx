import { ErrorCallout } from "./Callout";
import { Loading } from "./Spinner";

/** Shown while a query has no data: a spinner, or its error. */
export function Pending({ error }: { error: Error | null }) {
  return error ? <ErrorCallout>{error.message}</ErrorCallout> : <Loading>Loading…</Loading>;
}
