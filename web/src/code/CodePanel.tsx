import clsx from "clsx";
import { ChevronLeft, FilePlus, FolderPlus, GitCompare, SquareTerminal, Upload } from "lucide-react";
import { lazy, use, useEffect, useRef, useState } from "react";
import { refresh } from "../api/refresh";
import { DiffDialog } from "../diff/DiffDialog";
import { count } from "../lib/format";
import { IconButton } from "../ui/Button";
import { FormDialog } from "../ui/FormDialog";
import { Lazy } from "../ui/Lazy";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { PanelShownContext } from "../workspace/panel";
import { DropZone } from "./DropZone";
import { type FileOperation, FileOperationDialog } from "./FileOperationDialog";
import { FileTabs } from "./FileTabs";
import { FileTree } from "./FileTree";
import { decodePath } from "./paths";
import { Search } from "./Search";
import { useFileTree } from "./useFileTree";
import { type Target, useOpenFiles } from "./useOpenFiles";
import { uploadOf, useUpload } from "./useUpload";

const TerminalPanel = lazy(() => import("./TerminalPanel"));

/** The tree beside the editor, or one at a time where there is no room for both. The terminal is below them. */
export default function CodePanel() {
  const { app, timeline } = useWorkspace();
  const shown = use(PanelShownContext);
  const files = useOpenFiles(app.id, shown);
  const tree = useFileTree(app.id, shown);
  const upload = useUpload(app.id, tree.reveal);
  const picker = useRef<HTMLInputElement>(null);
  const [browsing, setBrowsing] = useState(false);
  const [operation, setOperation] = useState<FileOperation>();
  const [showChanges, setShowChanges] = useState(false);
  const [terminal, setTerminal] = useState<"never" | "open" | "hidden">("never");
  useFollowApp();

  function open(target: Target) {
    files.open(target);
    tree.reveal(target.path);
    setBrowsing(false);
  }
  const treeInFront = browsing || !files.current;
  const head = timeline.find(app.head);

  return (
    <DropZone folder={tree.folder} onDrop={upload.add} className="@container relative flex min-h-0 flex-1 flex-col">
      <div className="flex min-h-0 flex-1">
        <div className={clsx("flex w-full shrink-0 flex-col @xl:w-56 @xl:border-r", !treeInFront && "@max-xl:hidden")}>
          <div className="flex h-11 shrink-0 items-center gap-0.5 border-b px-1.5">
            <IconButton
              icon={FilePlus}
              label="New file"
              onClick={() => setOperation({ kind: "file", folder: tree.folder })}
            />
            <IconButton
              icon={FolderPlus}
              label="New folder"
              onClick={() => setOperation({ kind: "folder", folder: tree.folder })}
            />
            <IconButton icon={Upload} label="Upload files" onClick={() => picker.current?.click()} />
            <input
              ref={picker}
              type="file"
              multiple
              hidden
              onChange={({ target }) => {
                upload.add(Array.from(target.files ?? [], (file) => uploadOf(file, tree.folder)));
                target.value = "";
              }}
            />
            <IconButton
              icon={GitCompare}
              label="What this version changed"
              disabled={!head?.parent}
              className="ml-auto"
              onClick={() => setShowChanges(true)}
            />
            <IconButton
              icon={SquareTerminal}
              label="Terminal"
              aria-pressed={terminal === "open"}
              onClick={() => setTerminal(terminal === "open" ? "hidden" : "open")}
            />
          </div>
          <Search enabled={shown} onOpen={open}>
            <FileTree state={tree} files={files} onOpen={(path) => open({ path })} onOperation={setOperation} />
          </Search>
          {upload.progress && <Loading className="border-t px-3 py-2 text-xs">{upload.progress}</Loading>}
        </div>
        <div className={clsx("flex min-w-0 flex-1 flex-col", treeInFront && "@max-xl:hidden")}>
          <FileTabs files={files} shown={shown}>
            <IconButton icon={ChevronLeft} label="All files" className="@xl:hidden" onClick={() => setBrowsing(true)} />
          </FileTabs>
        </div>
      </div>
      {terminal !== "never" && (
        <div className={clsx("flex h-[45%] shrink-0 flex-col border-t", terminal === "hidden" && "hidden")}>
          <Lazy>
            <TerminalPanel shown={terminal === "open"} onHide={() => setTerminal("hidden")} />
          </Lazy>
        </div>
      )}

      {operation && (
        <FileOperationDialog
          operation={operation}
          files={files}
          tree={tree}
          onOpen={(path) => open({ path })}
          onClose={() => setOperation(undefined)}
        />
      )}
      {upload.conflicts.length > 0 && (
        <FormDialog
          title={`Replace ${count(upload.conflicts.length, "file")}?`}
          description={`The app already has ${upload.conflicts.map(({ path }) => decodePath(path)).join(", ")}.`}
          action="Replace"
          onSubmit={async () => upload.resolve(true)}
          onClose={() => upload.resolve(false)}
        />
      )}
      {showChanges && head?.parent && (
        <DiffDialog
          title={`What version ${head.number} changed`}
          description="Compared with the version before it."
          from={head.parent}
          to={head.sha}
          onClose={() => setShowChanges(false)}
        />
      )}
    </DropZone>
  );
}

/** Reads the files again after each new version or move. During a turn, the `files` topic does that. */
function useFollowApp() {
  const { id, head, updated_at } = useWorkspace().app;
  const state = `${head} ${updated_at}`;
  const seen = useRef(state);
  useEffect(() => {
    if (seen.current !== state) void refresh("files", id);
    seen.current = state;
  }, [id, state]);
}
