import { useQuery } from "@tanstack/react-query";
import { lazy, Suspense } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { diffQuery } from "../api/queries";
import { ErrorCallout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";

const DiffView = lazy(() => import("./DiffView"));

interface Props {
  title: string;
  description: string;
  from: string;
  to: string;
  onClose(): void;
}

export function DiffDialog({ from, to, ...dialog }: Props) {
  const { data, error } = useQuery(diffQuery(useWorkspace().app.id, from, to));
  const waiting = <Loading>Comparing the versions…</Loading>;
  return (
    <Dialog wide {...dialog}>
      <ErrorBoundary fallback={<ErrorCallout>The changes can't be shown. Reload the page and try again.</ErrorCallout>}>
        <Suspense fallback={waiting}>{data ? <DiffView files={data.files} /> : !error && waiting}</Suspense>
      </ErrorBoundary>
      <ErrorCallout>{error?.message}</ErrorCallout>
      <p className="text-xs text-muted wrap-anywhere">
        Commit <code className="select-all">{to}</code>
      </p>
    </Dialog>
  );
}
