import { type ReactNode, Suspense, useEffect } from "react";
import { Boundary } from "./Boundary";
import { Button } from "./Button";
import { Loading } from "./Spinner";
import { toast } from "./toast";

const FAILED = "This part of the page could not be shown.";

/** Holds a part of the page whose code is fetched when it is first shown. If that fails, the rest carries on. */
export function Lazy({ quiet, children }: { quiet?: boolean; children: ReactNode }) {
  const failed = (
    <div role="alert" className="m-auto space-y-3 p-6 text-center">
      <p>{FAILED}</p>
      <Button onClick={() => location.reload()}>Reload the page</Button>
    </div>
  );
  return (
    <Boundary fallback={failed}>
      <Suspense fallback={!quiet && <Loading className="m-auto justify-center p-6">Loading…</Loading>}>
        {children}
      </Suspense>
    </Boundary>
  );
}

/** The same for a dialog or the like, which has no place of its own to wait or to fail in. */
export function LazyOverlay({ children }: { children: ReactNode }) {
  return (
    <Boundary fallback={<FailureToast />}>
      <Suspense>{children}</Suspense>
    </Boundary>
  );
}

function FailureToast() {
  useEffect(
    () => toast({ tone: "danger", title: FAILED, action: { label: "Reload the page", run: () => location.reload() } }),
    [],
  );
  return null;
}
