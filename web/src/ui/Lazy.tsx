import { type ReactNode, Suspense } from "react";
import { Boundary } from "./Boundary";
import { Button } from "./Button";
import { Waiting } from "./Spinner";

/** Holds a part of the page whose code is fetched when it is first shown. If that fails, the rest carries on. */
export function Lazy({ children }: { children: ReactNode }) {
  const failed = (
    <div role="alert" className="m-auto space-y-3 p-6 text-center">
      <p>This part of the page could not be shown.</p>
      <Button onClick={() => location.reload()}>Reload the page</Button>
    </div>
  );
  return (
    <Boundary fallback={failed}>
      <Suspense fallback={<Waiting className="m-auto justify-center p-6">Loading…</Waiting>}>{children}</Suspense>
    </Boundary>
  );
}
