import clsx from "clsx";
import { ExternalLink, Monitor, RotateCw, Smartphone } from "lucide-react";
import { useEffect, useEffectEvent, useReducer, useRef, useState } from "react";
import { IconButton } from "../ui/Button";
import { useWorkspace } from "../workspace/context";
import { AgentBrowser } from "./AgentBrowser";
import { FixOffer } from "./FixOffer";
import { nextFrame } from "./frame";
import { FailedCover, LoadingCover, StatusLine } from "./PreviewStates";
import { useWake } from "./sandbox";

/** The app may do all that a page does, except navigate the builder away. */
const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-downloads";

export function PreviewPanel() {
  const { preview, preview_url, running_turn } = useWorkspace().app;
  const [phone, setPhone] = useState(false);
  const [frame, tell] = useReducer(nextFrame, { generation: 0, holds: "nothing", server: preview.status });
  useEffect(() => tell(preview.status), [preview.status]);

  const iframe = useRef<HTMLIFrameElement>(null);
  const wake = useWake();
  // A tap or a key inside the iframe shows out here only as the window losing focus to it.
  const onBlur = useEffectEvent(() => document.activeElement === iframe.current && wake());
  useEffect(() => {
    addEventListener("blur", onBlur);
    return () => removeEventListener("blur", onBlur);
  }, []);

  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <div className="flex h-11 shrink-0 items-center gap-0.5 border-b pr-1.5 pl-4">
        <StatusLine />
        <div className="mr-1.5 flex gap-0.5 border-r pr-2 max-sm:hidden">
          <IconButton icon={Monitor} label="Desktop width" aria-pressed={!phone} onClick={() => setPhone(false)} />
          <IconButton icon={Smartphone} label="Phone width" aria-pressed={phone} onClick={() => setPhone(true)} />
        </div>
        <IconButton icon={RotateCw} label="Reload the app" onClick={() => tell("reload")} />
        <a
          href={preview_url}
          target="_blank"
          rel="noreferrer"
          aria-label="Open in a new tab"
          title="Open in a new tab"
          className="grid size-8 place-items-center rounded-lg text-muted transition hover:bg-well hover:text-ink"
        >
          <ExternalLink />
        </a>
      </div>
      <div onPointerEnter={wake} className={clsx("dotted relative min-h-0 flex-1 bg-page", phone && "sm:py-4")}>
        <iframe
          key={frame.generation}
          ref={iframe}
          title="Preview"
          src={preview_url}
          sandbox={SANDBOX}
          allow="clipboard-write; fullscreen"
          onLoad={() => tell("loaded")}
          className={clsx(
            "mx-auto size-full bg-white",
            phone && "sm:max-w-97.5 sm:rounded-2xl sm:shadow-card sm:ring-1 sm:ring-line",
          )}
        />
        {preview.status === "failed" ? (
          <FailedCover message={preview.message} log={preview.log} />
        ) : (
          (frame.holds === "nothing" || frame.holds === "an error") && <LoadingCover />
        )}
        {running_turn && <AgentBrowser />}
        {preview.status !== "failed" && <FixOffer key={`faults of ${frame.generation}`} iframe={iframe} />}
      </div>
    </div>
  );
}
