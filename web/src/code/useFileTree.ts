import { syncDataLoaderFeature } from "@headless-tree/core";
import { useTree } from "@headless-tree/react";
import { useQueries } from "@tanstack/react-query";
import { useState } from "react";
import type { Entry } from "./api";
import { folderQuery } from "./api";
import { folderOf, foldersAbove, isWithin, nameOf } from "./paths";

export type FileTreeState = ReturnType<typeof useFileTree>;

// The library keeps items in a plain object, where a file named "constructor" would clash. So an id starts with a slash.
const idOf = (path: string) => `/${path}`;
const pathOf = (id: string) => id.slice(1);

const ROOT: Entry = { kind: "folder", path: "", url_path: "" };

const collator = new Intl.Collator(undefined, { numeric: true });
const foldersFirst = (a: Entry, b: Entry) =>
  Number(b.kind === "folder") - Number(a.kind === "folder") || collator.compare(a.path, b.path);

/** The app's files as a tree. A folder is read only while it is expanded, so the size of the app does not matter. */
export function useFileTree(id: string, enabled: boolean) {
  const [expandedItems, setExpandedItems] = useState([idOf("src")]);
  const [chosenId, setChosenId] = useState<string | null>(null);
  const [toFocus, focus] = useState<string>();

  const expanded = new Set(expandedItems.map(pathOf));
  const folders = ["", ...expanded].filter((folder) => foldersAbove(folder).every((above) => expanded.has(above)));
  const results = useQueries({ queries: folders.map((folder) => ({ ...folderQuery(id, folder), enabled })) });
  const entriesIn = (folder: string) => results[folders.indexOf(folder)]?.data?.entries ?? [];
  const entries = new Map(folders.flatMap(entriesIn).map((entry) => [idOf(entry.url_path), entry]));
  // A folder that was deleted keeps its last listing, so its entries count only while the folder is listed too.
  const isListed = ({ url_path }: Entry) => foldersAbove(url_path).every((above) => entries.has(idOf(above)));
  const found = entries.get(chosenId ?? "");
  const chosen = found && isListed(found) ? found : undefined;

  const tree = useTree<Entry>({
    features: [syncDataLoaderFeature],
    rootItemId: idOf(""),
    state: { expandedItems, focusedItem: chosen ? chosenId : null },
    setExpandedItems,
    setFocusedItem: setChosenId,
    getItemName: (item) => nameOf(item.getItemData().url_path),
    isItemFolder: (item) => item.getItemData().kind === "folder",
    dataLoader: {
      getItem: (item) => entries.get(item) ?? ROOT,
      getChildren: (item) =>
        entriesIn(pathOf(item))
          .toSorted(foldersFirst)
          .map(({ url_path }) => idOf(url_path)),
    },
  });
  // The queries own the data, and any render may bring new listings.
  tree.scheduleRebuildTree();
  const items = tree.getItems();

  return {
    tree,
    items,
    rootQuery: results[0],
    truncatedFolders: folders.filter((_, index) => results[index]?.data?.truncated),
    chosen: chosen?.url_path,
    /** The folder where new files go. */
    folder: chosen ? folderFor(chosen) : "",
    toFocus,
    /** Gives a path the keyboard's focus as soon as its row appears. */
    focus,
    choose(path: string) {
      setChosenId(idOf(path));
      focus(undefined);
    },
    /** A nearby row that will still be there once `path` is deleted. */
    neighbourOf(path: string): string | undefined {
      const paths = items.map((item) => pathOf(item.getId()));
      const isUnrelated = (other: string) => !isWithin(path, other) && !isWithin(other, path);
      return paths.slice(paths.indexOf(path)).find(isUnrelated) ?? paths.findLast(isUnrelated);
    },
    /** Expands the folders above a path, and chooses it. */
    reveal(path: string) {
      setExpandedItems((old) => [...new Set([...old, ...foldersAbove(path).map(idOf)])]);
      setChosenId(idOf(path));
    },
  };
}

export const folderFor = ({ kind, url_path }: Entry) => (kind === "folder" ? url_path : folderOf(url_path));
