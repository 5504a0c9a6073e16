import { useEffect, useState } from "react";
import { setUrlParameters, useUrlParameter } from "../lib/urlParameters";
import { renameDrafts, useDrafts } from "./drafts";
import { afterRename, decodePath, isWithin, parseTypedPath } from "./paths";

/** A request to put the cursor in a file. Each is a new object, so the same one can be made twice. */
export interface Target {
  path: string;
  line?: number | null;
  text?: string;
}

interface Tabs {
  paths: string[];
  current?: string;
}

export type OpenFiles = ReturnType<typeof useOpenFiles>;

/** The files that have a tab. They outlast a reload, and one with unsaved text is always among them. */
export function useOpenFiles(id: string, shown: boolean) {
  const key = `takeback:open-files:${id}`;
  const linked = useUrlParameter("file");
  const [tabs, setTabs] = useState(() => withFile(load(key), linked));
  const [target, setTarget] = useState<Target>();
  const drafts = useDrafts(id);
  useEffect(() => store(key, tabs), [key, tabs]);

  const paths = [...new Set([...tabs.paths, ...drafts.keys()])];
  if (paths.length > tabs.paths.length) setTabs({ ...tabs, paths });
  const current = tabs.current && paths.includes(tabs.current) ? tabs.current : paths.at(-1);
  // biome-ignore lint/correctness/useExhaustiveDependencies: Back can bring an address with another file
  useEffect(() => {
    if (shown) setUrlParameters({ file: current && decodePath(current) }, { replace: true });
  }, [shown, current, linked]);
  return {
    paths,
    current,
    drafts,
    target,
    select: (path: string) => setTabs(({ paths }) => ({ paths, current: path })),
    open(target: Target) {
      setTabs(({ paths }) => ({ paths: [...new Set([...paths, target.path])], current: target.path }));
      setTarget(target);
    },
    /** Closes a file, or every file in a folder. */
    close(closed: string) {
      setTabs((tabs) => ({ ...tabs, paths: tabs.paths.filter((path) => !isWithin(closed, path)) }));
      setTarget(undefined);
    },
    rename(from: string, to: string) {
      renameDrafts(id, from, to);
      setTabs(({ paths, current }) => ({
        paths: [...new Set(paths.map((path) => afterRename(path, from, to)))],
        current: current && afterRename(current, from, to),
      }));
      setTarget(undefined);
    },
  };
}

/** Opens the file that the page's address names, unless that is no path in the app. */
function withFile(tabs: Tabs, linked?: string): Tabs {
  try {
    const current = tabs.paths.find((path) => decodePath(path) === linked) ?? parseTypedPath(linked ?? "");
    return { paths: [...new Set([...tabs.paths, current])], current };
  } catch {
    return tabs;
  }
}

function load(key: string): Tabs {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "");
  } catch {
    return { paths: [] };
  }
}

function store(key: string, tabs: Tabs) {
  try {
    sessionStorage.setItem(key, JSON.stringify(tabs));
  } catch {
    // The tabs then last as long as the page.
  }
}
