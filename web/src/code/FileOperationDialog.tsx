import { useState } from "react";
import { refresh } from "../api/refresh";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { Field } from "../ui/Field";
import { FormDialog } from "../ui/FormDialog";
import { useWorkspace } from "../workspace/context";
import { type Entry, makeFolder, remove, rename, writeFile } from "./api";
import { decodePath, parseTypedPath } from "./paths";
import type { FileTreeState } from "./useFileTree";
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

/** The dialog that creates, renames or deletes a file or folder. */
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
  /** Makes the change, and returns the path to show next. */
  async function apply() {
    if (operation.kind === "delete") {
      const neighbour = tree.neighbourOf(operation.entry.url_path);
      await remove(id, operation.entry);
      files.close(operation.entry.url_path);
      return neighbour;
    }
    const path = parseTypedPath(typed);
    await (operation.kind === "rename" ? move(operation.entry.url_path, path) : make(path));
    return path;
  }

  async function submit() {
    const path = await apply();
    await refresh("files", id);
    if (!path) return;
    tree.reveal(path);
    if (operation.kind === "file") onOpen(path);
    if ("entry" in operation) tree.focus(path);
  }

  if (operation.kind === "delete") {
    return (
      <ConfirmDialog
        title={`Delete ${operation.entry.path}${operation.entry.kind === "folder" ? " and all in it" : ""}?`}
        description="Undo brings it back, apart from files that .gitignore keeps out of versions."
        action="Delete"
        onConfirm={submit}
        onClose={onClose}
      />
    );
  }
  return (
    <FormDialog
      {...WORDS[operation.kind]}
      description="Folders on the way are made as needed."
      onSubmit={submit}
      onClose={onClose}
    >
      <Field label="Path" value={typed} onValue={setTyped} onFocus={({ target }) => selectName(target)} required />
    </FormDialog>
  );
}

/** Selects only the name, without folder or extension. It waits a moment, since the dialog selects the whole field. */
function selectName(field: HTMLInputElement) {
  const [start, dot] = [field.value.lastIndexOf("/") + 1, field.value.lastIndexOf(".")];
  queueMicrotask(() => field.setSelectionRange(start, dot > start ? dot : field.value.length));
}
