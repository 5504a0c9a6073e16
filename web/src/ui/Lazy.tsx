import { type ReactNode, Suspense } from "react";
import { ErrorBoundary } from "react-error-boundary";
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
    <ErrorBoundary fallback={failed}>
      <Suspense fallback={!quiet && <Loading className="m-auto justify-center p-6">Loading…</Loading>}>
        {children}
      </Suspense>
    </ErrorBoundary>
  );
}

/** The same for a dialog or the like, which has no place of its own to wait or to fail in. */
export function LazyOverlay({ children }: { children: ReactNode }) {
  return (
    <ErrorBoundary fallback={null} onError={toastFailure}>
      <Suspense>{children}</Suspense>
    </ErrorBoundary>
  );
}

function toastFailure() {
  toast({ tone: "danger", title: FAILED, action: { label: "Reload the page", run: () => location.reload() } });
}
