import type { ItemInstance } from "@headless-tree/core";
import { clsx } from "clsx";
import { ChevronRight, File, Link2, Pencil, Trash2 } from "lucide-react";
import type { KeyboardEvent } from "react";
import { useEffect, useState } from "react";
import { MAX_FOLDER_ENTRIES } from "../api/limits";
import { ErrorCallout } from "../ui/Callout";
import { Menu, MenuItem } from "../ui/Menu";
import { Loading } from "../ui/Spinner";
import { toast } from "../ui/toast";
import type { Entry } from "./api";
import type { FileOperation } from "./FileOperationDialog";
import { UnsavedDot } from "./FileTabs";
import { decodePath } from "./paths";
import type { FileTreeState } from "./useFileTree";
import { folderFor } from "./useFileTree";
import type { OpenFiles } from "./useOpenFiles";

type Item = ItemInstance<Entry>;

interface Props {
  state: FileTreeState;
  files: OpenFiles;
  onOpen(path: string): void;
  onOperation(operation: FileOperation): void;
}

export function FileTree({ state, files, onOpen, onOperation }: Props) {
  const { tree, items, rootQuery, toFocus } = state;
  const [hovered, setHovered] = useState<string>();

  const rowToFocus = items.find((item) => item.getItemData().url_path === toFocus);
  useEffect(() => rowToFocus?.getElement()?.focus(), [rowToFocus]);

  function activate(item: Item) {
    const entry = item.getItemData();
    if (entry.kind === "file") onOpen(entry.url_path);
    else if (entry.kind === "link")
      toast({
        tone: "info",
        title: `${entry.path} is a link to ${entry.target}`,
        details: ["Links are not followed."],
      });
    else if (item.isExpanded()) item.collapse();
    else item.expand();
  }

  function focusNextStartingWith(letter: string, from: Item) {
    const { index } = from.getItemMeta();
    const candidates = [...items.slice(index + 1), ...items];
    candidates
      .find((item) => item.getItemName().toLowerCase().startsWith(letter.toLowerCase()))
      ?.getElement()
      ?.focus();
  }

  /** The library's own key listener would also take the arrow keys of a row's menu button, so its handlers run from here. */
  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
    const { key } = event;
    const item = tree.getFocusedItem();
    const navigation = Object.values(tree.getHotkeyPresets()).find(({ hotkey }) => hotkey === key);
    if (navigation) navigation.handler(event.nativeEvent, tree);
    else if (key === "Enter" || key === " ") activate(item);
    else if (key === "F2") onOperation({ kind: "rename", entry: item.getItemData() });
    else if (key === "Delete") onOperation({ kind: "delete", entry: item.getItemData() });
    else if (key.length === 1) focusNextStartingWith(key, item);
    else return;
    event.preventDefault();
  }

  return (
    <div className="min-h-0 flex-1 space-y-2 overflow-y-auto p-1.5">
      <ErrorCallout>{rootQuery?.error?.message}</ErrorCallout>
      {rootQuery?.isPending && <Loading className="p-2">Reading the files…</Loading>}
      <div {...tree.getContainerProps("Files")}>
        {items.map((item) => {
          const entry = item.getItemData();
          const path = entry.url_path;
          const Icon = { folder: ChevronRight, file: File, link: Link2 }[entry.kind];
          return (
            // biome-ignore lint/a11y/useFocusableInteractive: getProps() sets tabIndex
            <div
              key={path}
              {...item.getProps()}
              role="treeitem"
              aria-selected={path === files.current}
              aria-keyshortcuts="F2 Delete"
              title={entry.path}
              data-folder={folderFor(entry)}
              style={{ paddingLeft: item.getItemMeta().level * 12 + 6 }}
              onFocus={() => state.choose(path)}
              onPointerEnter={() => setHovered(path)}
              onClick={({ target }) => !(target as Element).closest("button, [role=menu]") && activate(item)}
              onKeyDown={onKeyDown}
              className="flex h-8 cursor-pointer items-center gap-1.5 rounded-lg -outline-offset-2 select-none hover:bg-well aria-selected:bg-accent-soft pointer-coarse:h-10"
            >
              <Icon
                className={clsx(
                  "size-3.5 text-muted transition-transform",
                  item.isFolder() && item.isExpanded() && "rotate-90",
                )}
              />
              <span className="truncate">{item.getItemName()}</span>
              {files.drafts.has(path) && <UnsavedDot />}
              {(path === state.chosen || path === hovered) && (
                <span className="ml-auto flex">
                  <Menu label={item.isFolder() ? "Folder actions" : "File actions"} onOpen={() => state.choose(path)}>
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
      {state.truncatedFolders.map((folder) => (
        <p key={folder} className="px-2 text-xs text-muted wrap-anywhere">
          Only {MAX_FOLDER_ENTRIES.toLocaleString("en")} entries of {decodePath(folder) || "the top folder"} are listed.
          Search finds the others by name.
        </p>
      ))}
    </div>
  );
}
