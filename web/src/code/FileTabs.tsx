import clsx from "clsx";
import { X } from "lucide-react";
import { Tabs } from "radix-ui";
import { type ReactNode, useState } from "react";
import { IconButton } from "../ui/Button";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { useWorkspace } from "../workspace/context";
import { setDraft } from "./drafts";
import { FileView } from "./FileView";
import { decodePath, nameOf } from "./paths";
import type { OpenFiles } from "./useOpenFiles";

interface Props {
  files: OpenFiles;
  shown: boolean;
  /** Goes before the tabs. */
  children: ReactNode;
}

const scrollToTab = (tab: HTMLElement | null) => tab?.scrollIntoView({ block: "nearest", inline: "nearest" });

/** Every open file stays mounted, with its cursor and its own undo. Only the one in sight is read again. */
export function FileTabs({ files, shown, children }: Props) {
  const { id } = useWorkspace().app;
  const [closing, setClosing] = useState<string>();
  const { paths, current, drafts, target } = files;
  const close = (path: string) => (drafts.has(path) ? setClosing(path) : files.close(path));
  function discard(path: string) {
    setDraft(id, path, null);
    files.close(path);
  }

  if (!current) return <p className="m-auto p-6 text-center text-muted">Pick a file to read or change it.</p>;
  return (
    <Tabs.Root value={current} onValueChange={files.select} className="flex min-h-0 flex-1 flex-col">
      <div className="flex h-11 shrink-0 items-center gap-1 border-b px-1.5">
        {children}
        <Tabs.List
          aria-label="Open files"
          className="flex min-w-0 flex-1 gap-0.5 overflow-x-auto [scrollbar-width:none]"
        >
          {paths.map((path) => (
            <Tabs.Trigger
              key={path}
              ref={path === current ? scrollToTab : undefined}
              value={path}
              title={decodePath(path)}
              onAuxClick={(event) => event.button === 1 && close(path)}
              onKeyDown={(event) => event.key === "Delete" && close(path)}
              className="flex h-8 shrink-0 items-center gap-1.5 rounded-lg px-2.5 text-xs font-medium text-muted -outline-offset-2 hover:text-ink aria-selected:bg-well aria-selected:text-ink"
            >
              <span className="max-w-40 truncate">{nameOf(path)}</span>
              {drafts.has(path) && <UnsavedDot />}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        <IconButton icon={X} label="Close this file" onClick={() => close(current)} />
      </div>
      <div className="grid min-h-0 flex-1 grid-cols-1 grid-rows-1">
        {paths.map((path) => (
          <Tabs.Content
            key={path}
            value={path}
            forceMount
            tabIndex={-1}
            className={clsx(
              "col-start-1 row-start-1 flex flex-col outline-none",
              path !== current && "invisible opacity-0",
            )}
          >
            <FileView
              path={path}
              draft={drafts.get(path)}
              target={target?.path === path ? target : undefined}
              shown={shown && path === current}
            />
          </Tabs.Content>
        ))}
      </div>
      {closing && (
        <ConfirmDialog
          title="Discard your unsaved text?"
          description={`Your changes to ${decodePath(closing)} are in no version.`}
          action="Discard my text"
          onConfirm={async () => discard(closing)}
          onClose={() => setClosing(undefined)}
        />
      )}
    </Tabs.Root>
  );
}

export function UnsavedDot() {
  return <span role="img" aria-label="unsaved" className="size-1.5 shrink-0 rounded-full bg-accent" />;
}
