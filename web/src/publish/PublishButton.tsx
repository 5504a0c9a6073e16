import { useIsMutating } from "@tanstack/react-query";
import { Globe } from "lucide-react";
import { lazy, useState } from "react";
import { Button } from "../ui/Button";
import { LazyOverlay } from "../ui/Lazy";
import { Spinner } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";

const PublishDialog = lazy(() => import("./PublishDialog"));

export function PublishButton() {
  const [open, setOpen] = useState(false);
  const underWay = useIsMutating({ mutationKey: ["publish", useWorkspace().app.id] }) > 0;
  return (
    <>
      <Button look="primary" title="Publish" className="max-sm:px-2.5" onClick={() => setOpen(true)}>
        {underWay ? <Spinner /> : <Globe />}
        <span className="max-sm:sr-only">Publish</span>
      </Button>
      <LazyOverlay>{open && <PublishDialog onClose={() => setOpen(false)} />}</LazyOverlay>
    </>
  );
}
