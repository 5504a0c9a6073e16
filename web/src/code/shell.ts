import type { Terminal } from "@xterm/xterm";
import { MAX_PASTE_BYTES } from "../api/limits";
import type { components } from "../api/schema.gen";
import { toast } from "../ui/toast";

type Request = components["schemas"]["TerminalRequest"];
type End = components["schemas"]["TerminalEnd"];

/**
 * Escape codes that turn off the alternate screen, mouse reports and other modes that a killed program may leave on.
 */
const RESET_MODES = "\x1b[?1047l\x1b[?1000l\x1b[?1004l\x1b[!p";

/**
 * Joins a terminal to a shell in the app's sandbox, until the returned function is called.
 * When the shell ends, Enter starts another. Nothing else does, since that would wake the app.
 */
export function attachShell(terminal: Terminal, appId: string, onOutput: () => void): () => void {
  let socket: WebSocket | undefined;
  /** What is typed while the socket opens. */
  let early: (string | Uint8Array<ArrayBuffer>)[] = [];

  function send(message: string | Uint8Array<ArrayBuffer>) {
    if (socket?.readyState === WebSocket.OPEN) socket.send(message);
    else if (socket?.readyState === WebSocket.CONNECTING) early.push(message);
  }
  const ask = (request: Request) => send(JSON.stringify(request));

  function connect() {
    const url = new URL(`/api/v1/apps/${appId}/terminal?columns=${terminal.cols}&rows=${terminal.rows}`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    let end: End | undefined;
    early = [];
    socket = new WebSocket(url);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => early.forEach(send);
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data === "string") end = JSON.parse(data);
      else terminal.write(new Uint8Array(data), () => ask({ type: "shown", bytes: data.byteLength }));
      onOutput();
    };
    socket.onclose = () => {
      socket = undefined;
      terminal.write(`${RESET_MODES}\r\n${explain(end)} Press Enter for a new shell.\r\n`);
    };
  }

  const listeners = [
    terminal.onData((text) => {
      const keys = new TextEncoder().encode(text);
      if (keys.length > MAX_PASTE_BYTES)
        toast({ tone: "warn", title: "That is too much to paste. Upload it as a file." });
      else if (socket) send(keys);
      else if (text === "\r") connect();
    }),
    terminal.onBinary((codes) => send(Uint8Array.from(codes, (code) => code.charCodeAt(0)))),
    terminal.onResize(({ cols, rows }) => ask({ type: "resize", columns: cols, rows })),
  ];
  connect();
  return () => {
    for (const listener of listeners) listener.dispose();
    if (!socket) return;
    socket.onclose = null;
    socket.close();
  };
}

function explain(end?: End): string {
  if (!end) return "The connection was lost.";
  if (end.type === "stopped") return "The app went to sleep, and the shell ended.";
  return end.type === "exited" ? `The shell ended with code ${end.code}.` : end.message;
}
