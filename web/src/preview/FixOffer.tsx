import { useQuery } from "@tanstack/react-query";
import { CircleAlert, X } from "lucide-react";
import { api, call, forApp } from "../api/client";
import { FixButton } from "../chat/FixButton";
import { useIsMoving } from "../history/useMove";
import { BisectButton } from "../journeys/BisectButton";
import { IconButton } from "../ui/Button";
import { Disclosure } from "../ui/Disclosure";
import { Output } from "../ui/Output";
import { useWorkspace } from "../workspace/context";
import { fixPrompt, traceFromLog } from "./fault";
import type { PreviewFrame } from "./messages";
import { useFault } from "./useFault";

/** Offers to send an error that the maker hit to the agent. Nothing is sent without that click. */
export function FixOffer({ frame, address }: { frame: PreviewFrame; address: string }) {
  const { app } = useWorkspace();
  // Code that is half written is expected to fail.
  const isChanging = useIsMoving() || Boolean(app.running_turn);
  const { fault: reported, dismiss } = useFault(frame, isChanging);
  const isServers = reported?.side === "server";
  const log = useQuery({
    queryKey: ["/api/v1/apps/{id}/logs", { path: { id: app.id } }, reported],
    queryFn: () => call(api.GET("/api/v1/apps/{id}/logs", forApp(app.id))),
    enabled: isServers,
    staleTime: "static",
    gcTime: 0,
  });
  if (!reported || isChanging || log.isLoading) return null;
  const fault = isServers ? { ...reported, trace: traceFromLog(log.data?.log ?? "") } : reported;
  return (
    <div
      role="alert"
      className="absolute inset-x-3 bottom-3 mx-auto max-w-xl animate-rise space-y-1 rounded-xl border bg-card p-3 shadow-float"
    >
      <div className="flex items-center gap-2">
        <CircleAlert className="text-danger" />
        <p className="flex-1 font-medium">The app hit an error</p>
        <FixButton label="Fix this" prompt={fixPrompt(fault)} />
        <IconButton icon={X} label="Ignore this error" onClick={dismiss} />
      </div>
      <Disclosure
        className="text-xs text-muted"
        summary={<span className="line-clamp-2 wrap-anywhere">{fault.message}</span>}
      >
        <Output tail={isServers} text={fault.trace || fault.message} className="mt-2 max-h-48" />
      </Disclosure>
      {/* Only an error that needs no click can be played again without a recording. */}
      {reported.actions === 0 && <BisectButton small request={{ steps: [{ open: address }, { no_errors: true }] }} />}
    </div>
  );
}
