import { FolderInput, GitBranch, SlidersHorizontal } from "lucide-react";
import { lazy, useState } from "react";
import { Button } from "../ui/Button";
import { Lazy } from "../ui/Lazy";
import { MenuItem } from "../ui/Menu";
import { useCanEdit } from "../workspace/context";

const ImportDialog = lazy(() => import("./ImportDialog"));
const dialogs = { code: lazy(() => import("./GetCodeDialog")), run: lazy(() => import("./RunSettingsDialog")) };

export function ImportButton() {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button small look="ghost" icon={FolderInput} onClick={() => setOpen(true)}>
        Import
      </Button>
      {open && (
        <Lazy quiet>
          <ImportDialog onClose={() => setOpen(false)} />
        </Lazy>
      )}
    </>
  );
}

/** Items for the app's menu, and the dialog that they open, which must outlive the menu. */
export function useCodeMenu() {
  const [open, setOpen] = useState<keyof typeof dialogs | null>(null);
  const canEdit = useCanEdit();
  const Opened = open && dialogs[open];
  return {
    items: (
      <>
        <MenuItem icon={GitBranch} onSelect={() => setOpen("code")}>
          Get the code
        </MenuItem>
        {canEdit && (
          <MenuItem icon={SlidersHorizontal} onSelect={() => setOpen("run")}>
            Run settings
          </MenuItem>
        )}
      </>
    ),
    dialog: Opened && (
      <Lazy quiet>
        <Opened onClose={() => setOpen(null)} />
      </Lazy>
    ),
  };
}
