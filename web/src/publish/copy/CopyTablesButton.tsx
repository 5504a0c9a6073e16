import { Table2 } from "lucide-react";
import { lazy, useState } from "react";
import { Button } from "../../ui/Button";
import { LazyOverlay } from "../../ui/Lazy";

const CopyTablesDialog = lazy(() => import("./CopyTablesDialog"));

export function CopyTablesButton({ publishedCopy, disabled }: { publishedCopy: string; disabled?: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button small icon={Table2} disabled={disabled} onClick={() => setOpen(true)}>
        Copy tables to the live app
      </Button>
      <LazyOverlay>
        {open && <CopyTablesDialog publishedCopy={publishedCopy} onClose={() => setOpen(false)} />}
      </LazyOverlay>
    </>
  );
}
