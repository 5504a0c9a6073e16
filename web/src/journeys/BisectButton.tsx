import { useMutation } from "@tanstack/react-query";
import { ScanSearch } from "lucide-react";
import { lazy } from "react";
import { api, call, forApp } from "../api/client";
import type { NewBisect } from "../api/types";
import { Button } from "../ui/Button";
import { LazyOverlay } from "../ui/Lazy";
import { useWorkspace } from "../workspace/context";

const BisectDialog = lazy(() => import("./BisectDialog"));

interface Props {
  request: NewBisect;
  label?: string;
  small?: boolean;
}

export function BisectButton({ request, label = "When did this break?", small }: Props) {
  const { id } = useWorkspace().app;
  const start = useMutation({
    mutationFn: () => call(api.POST("/api/v1/apps/{id}/bisect", { ...forApp(id), body: request })),
  });
  return (
    <>
      <Button small={small} icon={ScanSearch} busy={start.isPending} onClick={() => start.mutate()}>
        {label}
      </Button>
      <LazyOverlay>{start.isSuccess && <BisectDialog request={request} onClose={start.reset} />}</LazyOverlay>
    </>
  );
}
