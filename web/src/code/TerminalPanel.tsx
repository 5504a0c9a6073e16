import { refresh } from "../api/refresh";
import "@xterm/xterm/css/xterm.css";
import "./palette.css";
import { useMutation } from "@tanstack/react-query";
import { FitAddon } from "@xterm/addon-fit";
import { type ITheme, Terminal } from "@xterm/xterm";
import { ChevronDown } from "lucide-react";
import { useEffect, useRef } from "react";
import { isDark } from "../shell/theme";
import { Button, IconButton } from "../ui/Button";
import { toast } from "../ui/toast";
import { useWorkspace } from "../workspace/context";
import { saveVersion } from "./api";
import { attachShell } from "./shell";

/** Keys that a phone's keyboard lacks. */
const TOUCH_KEYS = { Esc: "\x1b", Tab: "\t", "^C": "\x03", "↑": "\x1b[A" };
const QUIET_MS = 400;
/** Output makes the files reload only for this long after Enter. Otherwise endless output would keep the app awake. */
const FOLLOW_COMMAND_MS = 60_000;

export default function TerminalPanel({ shown, onHide }: { shown: boolean; onHide(): void }) {
  const { id } = useWorkspace().app;
  const parent = useRef<HTMLDivElement>(null);
  const terminal = useRef<Terminal>(null);
  const save = useMutation({
    mutationFn: () => saveVersion(id, "Changes made in the terminal"),
    onSuccess: ({ created }) =>
      toast({ tone: "info", title: created ? "Saved as a new version" : "No file has changed since the last version" }),
  });

  useEffect(() => {
    if (!parent.current) return undefined;
    const [opened, close] = openTerminal(parent.current, id);
    terminal.current = opened;
    return close;
  }, [id]);
  useEffect(() => {
    if (shown) terminal.current?.focus();
  }, [shown]);

  return (
    <section aria-label="Terminal" className="flex min-h-0 flex-1 flex-col">
      <div className="flex h-10 shrink-0 items-center gap-1 pr-1.5 pl-3 text-xs">
        <h2 className="mr-1 font-medium pointer-coarse:sr-only">Terminal</h2>
        <span className="truncate text-muted pointer-coarse:hidden">Shift+Tab leaves it</span>
        {Object.entries(TOUCH_KEYS).map(([label, keys]) => (
          <Button
            key={label}
            small
            className="not-pointer-coarse:hidden"
            onPointerDown={(event) => event.preventDefault()}
            onClick={() => terminal.current?.input(keys)}
          >
            {label}
          </Button>
        ))}
        <Button small look="ghost" className="ml-auto" busy={save.isPending} onClick={() => save.mutate()}>
          Make a version
        </Button>
        <IconButton icon={ChevronDown} label="Hide the shell" onClick={onHide} />
      </div>
      <div
        ref={parent}
        className="mb-2 ml-3 min-h-0 flex-1 overflow-hidden font-mono [word-spacing:normal] [&_.xterm-viewport]:bg-card!"
      />
    </section>
  );
}

function openTerminal(parent: HTMLElement, appId: string): [Terminal, () => void] {
  const terminal = new Terminal({
    fontFamily: getComputedStyle(parent).fontFamily,
    fontSize: 13,
    lineHeight: 1.2,
    scrollback: 5_000,
    minimumContrastRatio: 4.5,
    theme: readTheme(parent),
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(parent);
  fit.fit();
  const resizes = new ResizeObserver(() => parent.offsetHeight > 0 && fit.fit());
  resizes.observe(parent);
  const stopTheming = isDark.subscribe(() => {
    terminal.options.theme = readTheme(parent);
  });
  terminal.attachCustomKeyEventHandler(({ key, ctrlKey, shiftKey, altKey }) => {
    const isClipboard = ctrlKey && !altKey && (key === "v" || (key === "c" && terminal.hasSelection()));
    return !(isClipboard || (key === "Tab" && shiftKey));
  });

  // A command may have changed files, so they are read again once its output pauses.
  let [enteredAt, timer] = [0, 0];
  terminal.onKey(({ key }) => {
    if (key === "\r") enteredAt = Date.now();
  });
  const detach = attachShell(terminal, appId, () => {
    clearTimeout(timer);
    if (Date.now() - enteredAt < FOLLOW_COMMAND_MS) timer = setTimeout(() => refresh("files", appId), QUIET_MS);
  });

  function close() {
    detach();
    clearTimeout(timer);
    stopTheming();
    resizes.disconnect();
    terminal.dispose();
  }
  return [terminal, close];
}

/** xterm.js takes no variables, so the page's colours are resolved for it. */
function readTheme(parent: HTMLElement): ITheme {
  const colour = (variable: string) => {
    parent.style.color = `var(${variable})`;
    return getComputedStyle(parent).color;
  };
  const hues = ["Red", "Green", "Yellow", "Blue", "Magenta", "Cyan"].flatMap((hue) => {
    const value = colour(`--code-${hue.toLowerCase()}`);
    return [hue.toLowerCase(), `bright${hue}`].map((name) => [name, value]);
  });
  const [background, foreground] = [colour("--color-card"), colour("--color-ink")];
  const selectionBackground = colour("--color-accent");
  return {
    ...Object.fromEntries(hues),
    background,
    foreground,
    cursor: foreground,
    cursorAccent: background,
    selectionBackground,
  };
}
