import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Button } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Dialog, DialogActions } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { useWorkspace } from "../workspace/context";
import { type Entry, makeFolder, refreshCode, remove, rename, writeFile } from "./api";
import { decodePath, parseTypedPath } from "./paths";
import type { OpenFiles } from "./useOpenFiles";

export type FileOperation = { kind: "file" | "folder"; folder: string } | { kind: "rename" | "delete"; entry: Entry };

interface Props {
  operation: FileOperation;
  files: OpenFiles;
  tree: FileTreeState;
  onOpen(path: string): void;
  onClose(): void;
}

const WORDS = {
  file: { title: "New file", action: "Create" },
  folder: { title: "New folder", action: "Create" },
  rename: { title: "Rename or move", action: "Rename" },
};

/** Asks what a change to the tree needs, and makes it. It stays open if that fails. */
export function FileOperationDialog({ operation, files, tree, onOpen, onClose }: Props) {
  const { id } = useWorkspace().app;
  const [typed, setTyped] = useState(
    "entry" in operation ? operation.entry.path : operation.folder && `${decodePath(operation.folder)}/`,
  );
  const make = (path: string) => (operation.kind === "file" ? writeFile(id, path, "", null) : makeFolder(id, path));
  async function move(from: string, to: string) {
    if (from === to) return;
    await rename(id, from, to);
    files.rename(from, to);
  }
  const change = useMutation({
    /** Gives the path to show next. */
    async mutationFn() {
      const path = operation.kind === "delete" ? tree.neighbourOf(operation.entry.url_path) : parseTypedPath(typed);
      if (operation.kind === "delete") {
        await remove(id, operation.entry);
        files.close(operation.entry.url_path);
      } else if (path) await (operation.kind === "rename" ? move(operation.entry.url_path, path) : make(path));
      await refreshCode(id);
      return path;
    },
    onSuccess(path) {
      onClose();
      if (!path) return;
      tree.reveal(path);
      if (operation.kind === "file") onOpen(path);
      if ("entry" in operation) tree.focus(path);
    },
    meta: { quiet: true },
  });
  const problem = <ErrorCallout>{change.error?.message}</ErrorCallout>;

  if (operation.kind === "delete") {
    return (
      <Confirm
        title={`Delete ${operation.entry.path}${operation.entry.kind === "folder" ? " and all in it" : ""}?`}
        description="Undo brings it back, apart from files that .gitignore keeps out of versions."
        problem={problem}
        onClose={onClose}
      >
        <Button look="danger" busy={change.isPending} onClick={() => change.mutate()}>
          Delete
        </Button>
      </Confirm>
    );
  }
  return (
    <Dialog title={WORDS[operation.kind].title} description="Folders on the way are made as needed." onClose={onClose}>
      <form
        className="space-y-4"
        onSubmit={(event) => {
          event.preventDefault();
          change.mutate();
        }}
      >
        <Field label="Path" value={typed} onValue={setTyped} onFocus={({ target }) => selectName(target)} required />
        {problem}
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" look="primary" busy={change.isPending}>
            {WORDS[operation.kind].action}
          </Button>
        </DialogActions>
      </form>
    </Dialog>
  );
}

/** Leaves the folder and the extension out of the selection. The dialog selects all, just after it gives focus. */
function selectName(field: HTMLInputElement) {
  const [start, dot] = [field.value.lastIndexOf("/") + 1, field.value.lastIndexOf(".")];
  queueMicrotask(() => field.setSelectionRange(start, dot > start ? dot : field.value.length));
}

interface ConfirmProps {
  title: string;
  description: string;
  problem?: ReactNode;
  onClose(): void;
  /** The button that goes ahead. */
  children: ReactNode;
}

export function Confirm({ problem, children, ...dialog }: ConfirmProps) {
  return (
    <Dialog {...dialog}>
      {problem}
      <DialogActions>
        <Button onClick={dialog.onClose}>Cancel</Button>
        {children}
      </DialogActions>
    </Dialog>
  );
}
