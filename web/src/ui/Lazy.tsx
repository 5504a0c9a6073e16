import { type ReactNode, Suspense } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { Button } from "./Button";
import { Loading } from "./Spinner";
import { toast } from "./toast";

const FAILED = "This part of the page could not be shown.";

/** Wraps a lazily loaded part of the page. If its code can't be fetched, the rest of the page still works. */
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

/** Like `Lazy`, for a dialog or an overlay. It shows nothing while loading, and a toast if that fails. */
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
