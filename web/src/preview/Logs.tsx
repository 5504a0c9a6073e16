import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { Eraser, ScrollText, SquareTerminal } from "lucide-react";
import { type ReactNode, use, useRef, useState } from "react";
import { logsQuery } from "../api/queries";
import { LOG_LEVELS, type LogLevel, MAX_LOG_CHARS } from "../injected/messages";
import { count } from "../lib/format";
import { plainText } from "../lib/terminal";
import { Button, IconButton } from "../ui/Button";
import { useCanEdit, useWorkspace } from "../workspace/context";
import { PanelShownContext } from "../workspace/panel";
import { readMessage } from "./fault";
import { type PreviewFrame, usePreviewMessages } from "./messages";

interface Line {
  id: number;
  level: LogLevel;
  text: string;
}

const LINES_KEPT = 500;
/** The console renders at most this often, however fast messages come. */
const SHOW_EVERY_MS = 100;

/** The bar below the preview, with `children` at its start, and the drawer that its buttons open. */
export function Logs({ frame, children }: { frame: PreviewFrame; children: ReactNode }) {
  const [open, setOpen] = useState<"console" | "server" | null>(null);
  const { lines, clear } = useConsole(frame);
  const canEdit = useCanEdit();
  const errors = lines.filter(({ level }) => level === "error").length;
  const toggle = (name: typeof open) => ({
    "aria-pressed": open === name,
    onClick: () => setOpen(open === name ? null : name),
  });
  return (
    <>
      <div className="flex h-9 shrink-0 items-center gap-0.5 border-t pr-1.5 pl-4">
        {children}
        {open === "console" && <IconButton icon={Eraser} label="Clear the console" onClick={clear} />}
        <Button small look="ghost" icon={SquareTerminal} className="h-7!" {...toggle("console")}>
          Console
          {errors > 0 && (
            <span
              role="img"
              aria-label={count(errors, "error")}
              className="rounded-full bg-danger-soft px-1.5 text-danger"
            >
              {errors}
            </span>
          )}
        </Button>
        {canEdit && (
          <Button small look="ghost" icon={ScrollText} className="h-7!" {...toggle("server")}>
            <span className="max-sm:sr-only">Server log</span>
          </Button>
        )}
      </div>
      {open === "console" && <Console lines={lines} />}
      {open === "server" && <ServerLog />}
    </>
  );
}

function useConsole(frame: PreviewFrame) {
  const [lines, setLines] = useState<Line[]>([]);
  const batch = useRef<Line[]>([]);
  const nextId = useRef(0);

  function add(level: LogLevel, text: string) {
    if (batch.current.length === LINES_KEPT) batch.current.shift();
    if (batch.current.push({ id: nextId.current++, level, text: text.slice(0, MAX_LOG_CHARS) }) > 1) return;
    setTimeout(() => {
      const added = batch.current.splice(0);
      setLines((lines) => [...lines, ...added].slice(-LINES_KEPT));
    }, SHOW_EVERY_MS);
  }

  usePreviewMessages(frame, (data) => {
    const level = LOG_LEVELS.find((known) => known === data.level);
    if (data.type === "takeback:log" && level && typeof data.text === "string") add(level, data.text);
    const fault = readMessage(data);
    if (fault?.type === "takeback:fault") {
      add("error", fault.trace.includes(fault.message) ? fault.trace : `${fault.message}\n${fault.trace}`.trim());
    }
  });

  return { lines, clear: () => setLines([]) };
}

function Console({ lines }: { lines: Line[] }) {
  return (
    <Drawer label="Console">
      {lines.length === 0 && (
        <p className="px-4 py-1 font-sans text-muted">What the app logs in the browser appears here.</p>
      )}
      {lines.map(({ id, level, text }) => (
        <p
          key={id}
          className={clsx(
            "border-b px-4 py-1",
            level === "error" && "bg-danger-soft text-danger",
            level === "warn" && "bg-warn-soft text-warn",
          )}
        >
          {text}
        </p>
      ))}
    </Drawer>
  );
}

function ServerLog() {
  const { data, error } = useQuery({ ...logsQuery(useWorkspace().app.id), enabled: use(PanelShownContext) });
  const log = plainText(data?.log ?? "");
  const instead = error?.message ?? (data ? "Nothing yet. The log fills while the app is awake." : "Reading the log…");
  return (
    <Drawer label="Server log">
      <p className={clsx("px-4 py-1", !log && "font-sans text-muted")}>{log || instead}</p>
    </Drawer>
  );
}

/** The drawer's flex direction is reversed, which keeps it scrolled to the end as lines are added. */
function Drawer({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div
      role="log"
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      className="flex h-[min(14rem,35%)] shrink-0 flex-col-reverse overflow-y-auto border-t font-mono text-xs whitespace-pre-wrap -outline-offset-2 wrap-anywhere"
    >
      <div className="mb-auto">{children}</div>
    </div>
  );
}
