import { useQuery } from "@tanstack/react-query";
import { encode } from "uqr";
import { reachQuery } from "../api/queries";
import { isReachableByOthers, NetworkAccessHelp } from "../sharing/ReachNote";
import { ErrorCallout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Spinner";

export default function PhoneDialog({ url, onClose }: { url: string; onClose(): void }) {
  const { data: reach, error } = useQuery(reachQuery);
  const works = reach && isReachableByOthers(reach);
  const description = works
    ? "Scan this with a phone that can reach the server. Whoever has the address can use the app."
    : reach
      ? "This address works only on the machine that runs Takeback, so there is no code to scan."
      : "";
  return (
    <Dialog title="Open on your phone" description={description} onClose={onClose}>
      {works && (
        <>
          <QrCode text={url} />
          <p className="text-center text-xs text-muted select-all wrap-anywhere">{url}</p>
        </>
      )}
      {reach && !works && <NetworkAccessHelp />}
      {!reach && (error ? <ErrorCallout>{error.message}</ErrorCallout> : <Loading>Asking the server…</Loading>)}
    </Dialog>
  );
}

/** Black on white in either theme, which is what cameras expect. */
function QrCode({ text }: { text: string }) {
  const { size, data } = encode(text, { ecc: "M", border: 4 });
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg
      role="img"
      aria-label="QR code"
      viewBox={`0 0 ${size} ${size}`}
      className="mx-auto size-64 rounded-xl bg-white"
    >
      <path d={squares.join("")} shapeRendering="crispEdges" />
    </svg>
  );
}
