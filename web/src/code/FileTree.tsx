import clsx from "clsx";
import { ChevronRight, File, Link2, Pencil, Trash2 } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { MAX_FOLDER_ENTRIES } from "../api/limits";
import { ErrorCallout } from "../ui/Callout";
import { Menu, MenuItem } from "../ui/Menu";
import { Loading } from "../ui/Spinner";
import { toast } from "../ui/toast";
import type { FileOperation } from "./FileOperationDialog";
import { UnsavedDot } from "./FileTabs";
import { decodePath, folderOf, nameOf } from "./paths";
import { folderFor, type Row, type Tree } from "./useFileTree";
import type { OpenFiles } from "./useOpenFiles";

interface Props {
  tree: Tree;
  files: OpenFiles;
  onOpen(path: string): void;
  onOperation(operation: FileOperation): void;
}

const takeFocus = (row: HTMLElement | null) => row?.focus();

export function FileTree({ tree, files, onOpen, onOperation }: Props) {
  const { rows } = tree;
  const list = useRef<HTMLDivElement>(null);
  const [hovered, setHovered] = useState<string>();
  const tabStop = tree.chosen ?? rows[0]?.entry.url_path;

  function activate({ entry }: Row) {
    if (entry.kind === "folder") tree.toggle(entry.url_path);
    else if (entry.kind === "file") onOpen(entry.url_path);
    else
      toast({
        tone: "info",
        title: `${entry.path} is a link to ${entry.target}`,
        details: ["Links are not followed."],
      });
  }

  function onKeyDown(event: KeyboardEvent, row: Row, index: number) {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
    const { entry, expanded } = row;
    const focus = (at: number) => (list.current?.children[at] as HTMLElement | undefined)?.focus();
    const parent = rows.findIndex((other) => other.entry.url_path === folderOf(entry.url_path));
    const keys: Record<string, () => void> = {
      ArrowDown: () => focus(index + 1),
      ArrowUp: () => focus(index - 1),
      Home: () => focus(0),
      End: () => focus(rows.length - 1),
      ArrowRight: () => (expanded === false ? activate(row) : expanded && focus(index + 1)),
      ArrowLeft: () => (expanded ? activate(row) : focus(parent)),
      Enter: () => activate(row),
      " ": () => activate(row),
      F2: () => onOperation({ kind: "rename", entry }),
      Delete: () => onOperation({ kind: "delete", entry }),
    };
    const typeAhead = () => {
      const begins = (other: Row) => nameOf(other.entry.url_path).toLowerCase().startsWith(event.key.toLowerCase());
      const later = rows.findIndex((other, at) => at > index && begins(other));
      focus(later < 0 ? rows.findIndex(begins) : later);
    };
    const action = keys[event.key] ?? (event.key.length === 1 && typeAhead);
    if (!action) return;
    event.preventDefault();
    action();
  }

  return (
    <div className="min-h-0 flex-1 space-y-2 overflow-y-auto p-1.5">
      <ErrorCallout>{tree.root?.error?.message}</ErrorCallout>
      {tree.root?.isPending && <Loading className="p-2">Reading the files…</Loading>}
      <div ref={list} role="tree" aria-label="Files">
        {rows.map((row, index) => {
          const { entry, level, expanded } = row;
          const path = entry.url_path;
          const Icon = { folder: ChevronRight, file: File, link: Link2 }[entry.kind];
          return (
            <div
              key={path}
              ref={path === tree.toFocus ? takeFocus : undefined}
              role="treeitem"
              aria-label={nameOf(path)}
              aria-level={level}
              aria-posinset={row.position}
              aria-setsize={row.siblings}
              aria-expanded={expanded}
              aria-selected={path === files.current}
              aria-keyshortcuts="F2 Delete"
              tabIndex={path === tabStop ? 0 : -1}
              title={entry.path}
              data-folder={folderFor(entry)}
              style={{ paddingLeft: level * 12 - 6 }}
              onFocus={() => tree.choose(path)}
              onPointerEnter={() => setHovered(path)}
              onClick={({ target }) => !(target as Element).closest("button, [role=menu]") && activate(row)}
              onKeyDown={(event) => onKeyDown(event, row, index)}
              className="flex h-8 cursor-pointer items-center gap-1.5 rounded-lg -outline-offset-2 select-none hover:bg-well aria-selected:bg-accent-soft pointer-coarse:h-10"
            >
              <Icon className={clsx("size-3.5 text-muted transition-transform", expanded && "rotate-90")} />
              <span className="truncate">{nameOf(path)}</span>
              {files.drafts.has(path) && <UnsavedDot />}
              {(path === tree.chosen || path === hovered) && (
                <span className="ml-auto flex">
                  <Menu
                    label={entry.kind === "folder" ? "Folder actions" : "File actions"}
                    onOpen={() => tree.choose(path)}
                  >
                    <MenuItem icon={Pencil} onSelect={() => onOperation({ kind: "rename", entry })}>
                      Rename or move
                    </MenuItem>
                    <MenuItem icon={Trash2} danger onSelect={() => onOperation({ kind: "delete", entry })}>
                      Delete
                    </MenuItem>
                  </Menu>
                </span>
              )}
            </div>
          );
        })}
      </div>
      {tree.cutShort.map((folder) => (
        <p key={folder} className="px-2 text-xs text-muted wrap-anywhere">
          Only {MAX_FOLDER_ENTRIES.toLocaleString("en")} entries of {decodePath(folder) || "the top folder"} are listed.
          Search finds the others by name.
        </p>
      ))}
    </div>
  );
}
