import { useQuery } from "@tanstack/react-query";
import { lazy, Suspense } from "react";
import { diffQuery } from "../api/queries";
import { Boundary } from "../ui/Boundary";
import { Problem } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Waiting } from "../ui/Spinner";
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
  const waiting = <Waiting>Comparing the versions…</Waiting>;
  return (
    <Dialog wide {...dialog}>
      <Boundary fallback={<Problem>The changes can't be shown. Reload the page and try again.</Problem>}>
        <Suspense fallback={waiting}>{data ? <DiffView files={data.files} /> : !error && waiting}</Suspense>
      </Boundary>
      <Problem>{error?.message}</Problem>
      <p className="text-xs text-muted wrap-anywhere">
        Commit <code className="select-all">{to}</code>
      </p>
    </Dialog>
  );
}
