import { useQueries } from "@tanstack/react-query";
import { useState } from "react";
import { type Entry, folderQuery } from "./api";
import { folderOf, foldersAbove, isWithin } from "./paths";

export interface Row {
  entry: Entry;
  level: number;
  /** Among its folder's entries, from 1. */
  position: number;
  siblings: number;
  /** Unset for a file. */
  expanded?: boolean;
}

export type Tree = ReturnType<typeof useFileTree>;

const names = new Intl.Collator(undefined, { numeric: true });
const foldersFirst = (a: Entry, b: Entry) =>
  Number(b.kind === "folder") - Number(a.kind === "folder") || names.compare(a.path, b.path);

/** The rows in sight. A folder is read only while it is open, so the size of the app does not matter. */
export function useFileTree(id: string, enabled: boolean) {
  const [expanded, setExpanded] = useState<ReadonlySet<string>>(new Set(["src"]));
  const [chosen, setChosen] = useState<string>();
  const [toFocus, focus] = useState<string>();
  const folders = ["", ...expanded].filter((folder) => foldersAbove(folder).every((above) => expanded.has(above)));
  const results = useQueries({ queries: folders.map((folder) => ({ ...folderQuery(id, folder), enabled })) });

  function rowsOf(folder: string, level: number): Row[] {
    const entries = results[folders.indexOf(folder)]?.data?.entries ?? [];
    return entries.toSorted(foldersFirst).flatMap((entry, index) => {
      const isOpen = entry.kind === "folder" ? expanded.has(entry.url_path) : undefined;
      const row = { entry, level, position: index + 1, siblings: entries.length, expanded: isOpen };
      return [row, ...(isOpen ? rowsOf(entry.url_path, level + 1) : [])];
    });
  }
  const rows = rowsOf("", 1);
  const entry = rows.find((row) => row.entry.url_path === chosen)?.entry;
  return {
    rows,
    root: results[0],
    cutShort: folders.filter((_, index) => results[index]?.data?.truncated),
    chosen: entry?.url_path,
    /** Where new files go. */
    folder: entry ? folderFor(entry) : "",
    toFocus,
    /** As soon as its row is there. */
    focus,
    choose(path: string) {
      setChosen(path);
      focus(undefined);
    },
    /** A row that outlasts the deletion of this one. */
    neighbourOf(path: string): string | undefined {
      const paths = rows.map((row) => row.entry.url_path);
      const isApart = (other: string) => !isWithin(path, other) && !isWithin(other, path);
      return paths.slice(paths.indexOf(path)).find(isApart) ?? paths.findLast(isApart);
    },
    toggle: (folder: string) =>
      setExpanded((old) => new Set(old.has(folder) ? [...old].filter((other) => other !== folder) : [...old, folder])),
    reveal(path: string) {
      setExpanded((old) => new Set([...old, ...foldersAbove(path)]));
      setChosen(path);
    },
  };
}

export const folderFor = ({ kind, url_path }: Entry) => (kind === "folder" ? url_path : folderOf(url_path));
